import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@haia-trace/core/errors";
import { CommandError, installedPacks } from "@haia-trace/kit";
import { Catalog, type PackLocation, packAt } from "@haia-trace/kit/packs";
import type { Interfaces } from "@oclif/core";

/** A pack that need not be installed, among the packs that it would have beside it. */
export interface PackFolder {
  name: string;
  locations: PackLocation[];
  catalog: Catalog;
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function isPackFolder(path: string): boolean {
  return existsSync(join(path, "package.json"));
}

/** It takes the place of an installed pack of the same name. */
export function openPackFolder(config: Interfaces.Config, folder: string): PackFolder {
  const location = locate(folder);
  const locations = [...installedPacks(config).filter(({ name }) => name !== location.name), location];
  return { name: location.name, locations, catalog: new Catalog(locations) };
}

function locate(folder: string): PackLocation {
  const refusal = (problem: string): CommandError =>
    new CommandError(`${folder} is not a pack: ${problem}`, {
      suggestion: 'A pack is a folder whose package.json has "oclif": {} and "haiaTrace": { "templates": FOLDER }.',
    });
  if (!isPackFolder(folder)) throw refusal("it has no package.json");
  let location: ReturnType<typeof packAt>;
  try {
    location = packAt(folder);
  } catch (error) {
    throw refusal(`its package.json cannot be read: ${messageOf(error)}`);
  }
  if (location.declared === undefined) throw refusal('its package.json has no "haiaTrace"');
  if (!location.isInstallable) throw refusal('its package.json needs "name", "version" and "oclif" to be installed');
  return location;
}
