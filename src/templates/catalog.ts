import { type BookFlags, installedPacks, templatesDirOf, warn } from "@haia-trace/kit";
import { Catalog, describeBrokenPack } from "@haia-trace/kit/packs";
import type { Interfaces } from "@oclif/core";

/** The project's templates and the packs'. Warns of each broken pack. With no flags, the packs' alone. */
export function openCatalog(config: Interfaces.Config, flags?: BookFlags): Catalog {
  const catalog = new Catalog(installedPacks(config), flags && templatesDirOf(flags));
  for (const pack of catalog.broken) warn(describeBrokenPack(pack));
  return catalog;
}
