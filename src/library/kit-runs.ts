// For a command that takes `[FILE...] [--all]` as `build` does. It loads the book, which `haia-trace/kit` does not.
export { type ChosenRun, foundRuns, runsInFolder, runsNamed } from "@haia-trace/book/upkeep";
