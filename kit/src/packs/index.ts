export { Catalog, type LoadedTemplate, type TemplateEntry } from "./catalog.js";
export { inspectTemplate } from "./inspect.js";
export {
  type BrokenPack,
  describeBrokenPack,
  listTemplateFiles,
  type Pack,
  type PackLocation,
  packAt,
} from "./packs.js";
