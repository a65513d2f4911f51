import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CommandError } from "@haia-trace/kit";
import { isScalar, parseDocument, stringify } from "yaml";

const TEMPLATES_URL = new URL("../../templates/", import.meta.url);
const SCHEMA_FILE = "template.schema.json";
const SCHEMA_HINT = `# yaml-language-server: $schema=./${SCHEMA_FILE}\n`;

export interface Scaffold {
  name: string;
  dir: string;
  /** The text of a template to start from. */
  from?: string;
  force: boolean;
}

/** Writes a new template, with the schema beside it so that the hint works in any checkout. Returns its path. */
export function writeScaffold({ name, dir, from, force }: Scaffold): string {
  if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(name) || /\.(?:ya?ml|json)$/i.test(name)) {
    throw new CommandError(`"${name}" cannot name a template`, {
      suggestion: "Use up to 100 letters, digits, dots, dashes and underscores, with no file extension: shop-order.",
    });
  }
  const existing = [".yaml", ".yml"].map((extension) => join(dir, name + extension)).find(existsSync);
  if (existing && !force) throw new CommandError(`${existing} already exists`, { suggestion: "--force replaces it." });

  const path = existing ?? join(dir, `${name}.yaml`);
  const text = from ?? readFileSync(new URL("scaffold.yaml", TEMPLATES_URL), "utf8");
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, SCHEMA_FILE), readFileSync(new URL(SCHEMA_FILE, TEMPLATES_URL)));
  writeFileSync(path, SCHEMA_HINT + renamed(text.replace(/^# yaml-language-server:.*\r?\n/, ""), name));
  return path;
}

/** Edits the text in place, which keeps the comments and layout. */
function renamed(text: string, name: string): string {
  const node = parseDocument(text).get("template", true);
  if (!isScalar(node) || !node.range) return text;
  return text.slice(0, node.range[0]) + stringify(name).trim() + text.slice(node.range[1]);
}
