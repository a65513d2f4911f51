import {
  CommandError,
  catalogFlags,
  ExitCode,
  installedPacks,
  jsonFlag,
  print,
  printJson,
  safeText,
  TraceCommand,
  templatesDirOf,
} from "@haia-trace/kit";
import { Catalog } from "@haia-trace/kit/packs";
import { Args, Flags } from "@oclif/core";
import { BadBundle } from "../../bundle/errors.js";
import { explainBundle, renderBundle } from "../../bundle/explain.js";
import { readTrustedKey } from "../../bundle/keys.js";
import { readLimited } from "../../bundle/read-limited.js";
import { LARGEST_BUNDLE_MIB, verifyBundle } from "../../bundle/verify.js";

export default class ReceiptVerify extends TraceCommand {
  static override summary = "Check an evidence bundle. Exits 3 on any difference.";
  static override description =
    "Rebuilds each receipt from the events and template in the bundle, compares digests and checks the signature. " +
    "Only --key can show who made a bundle, because anyone can make one that is consistent.";
  static override args = {
    file: Args.string({
      description: "A file from `receipt export --format bundle`.",
      required: true,
      ignoreStdin: true,
    }),
  };
  static override flags = {
    key: Flags.string({
      summary: "Require a signature made with the Ed25519 public key in this file.",
      helpValue: "PEM",
    }),
    json: jsonFlag,
    ...catalogFlags,
  };
  static override examples = [
    "<%= config.bin %> receipt verify evidence.json",
    "<%= config.bin %> receipt verify evidence.json --key buyer.pub.pem --json",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptVerify);
    const key = flags.key === undefined ? undefined : await readTrustedKey(flags.key);
    try {
      const bundle = verifyBundle(await readLimited(args.file, LARGEST_BUNDLE_MIB), key);
      const catalog = new Catalog(installedPacks(this.config), templatesDirOf(flags));
      if (flags.json) await printJson(explainBundle(bundle, catalog));
      else await print(...renderBundle(bundle, catalog));
    } catch (cause) {
      if (!(cause instanceof BadBundle)) throw cause;
      const problem = safeText(cause.message, 400);
      if (flags.json) await printJson({ valid: false, problem });
      throw new CommandError(`${safeText(args.file, Infinity)} does not verify: ${problem}`, {
        suggestion: "Do not rely on it. Ask its sender for the file as it was exported.",
        exit: ExitCode.refused,
        cause,
      });
    }
  }
}
