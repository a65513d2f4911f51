export { describeLine } from "../intake/file-state.js";
export { unreadFiles } from "../query/caveats.js";
export { type BuildRequest, build, foundRuns, readBuilt } from "./build.js";
export type { BuildSummary, Built, BuiltRun, NotedLines } from "./built.js";
export { type ChosenRun, runsInFolder, runsNamed } from "./choose.js";
export { exportEvents } from "./export.js";
export { forgetRun } from "./forget.js";
export { pruneRuns } from "./prune.js";
