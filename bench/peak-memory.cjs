// Preloaded into each timed process, baselines too, to hand back its peak resident memory in KiB.
if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => require("node:fs").writeSync(3, String(process.resourceUsage().maxRSS)));
}
