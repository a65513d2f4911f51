import type { ResolveHook } from "node:module";

/** A package may import itself by name, so resolving from this file finds the running copy. */
export const resolve: ResolveHook = (specifier, context, nextResolve) =>
  nextResolve(specifier, /^haia-trace(?:\/|$)/.test(specifier) ? { ...context, parentURL: import.meta.url } : context);
