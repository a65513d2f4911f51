import { assembleReceipts, type RunReceipts } from "@haia-trace/core";
import { createFileEventReader, listRunFiles, runIdFromPath } from "@haia-trace/core/file";
import { spellingHint } from "@haia-trace/core/internal";
import { CommandError } from "@haia-trace/kit";
import type { Catalog, LoadedTemplate } from "@haia-trace/kit/packs";

export interface Sample extends RunReceipts {
  path: string;
  loaded: LoadedTemplate;
}

/** A pack's sample for a template is the run of the same name in its samples folder. */
export function assembleSample(catalog: Catalog, name: string): Sample {
  const samples = catalog.packs.flatMap(({ samplesDir }) => (samplesDir ? listRunFiles(samplesDir) : []));
  const path = samples.find((sample) => runIdFromPath(sample) === name);
  if (!path) {
    throw new CommandError(
      `no pack has a sample for "${name}"${spellingHint(name, samples.map(runIdFromPath).sort())}`,
    );
  }
  const loaded = catalog.load(catalog.find(name));
  return { path, loaded, ...assembleReceipts(createFileEventReader(path).read(), loaded.template) };
}
