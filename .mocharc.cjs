/** These kill, race and soak, and are slow. `.ci/run` sets the flag. */
const SOAKS = [
  "test/**/faults/*.test.ts",
  "test/**/faults.test.ts",
  "test/build/one-assembler.test.ts",
  "test/packs/plugins.test.ts",
  "test/page/sources.test.ts",
  "test/plugins/x402/audit/whole-wallet.test.ts",
  "test/plugins/x402/capture/passivity.test.ts",
  "test/plugins/x402/guard/simulation.test.ts",
];

module.exports = {
  spec: "test/**/*.test.ts",
  ignore: process.env.HAIA_TRACE_SOAK ? [] : SOAKS,
  "node-option": ["import=tsx"],
  require: "test/support/exit.ts",
  parallel: true,
  jobs: 3,
  timeout: 120_000,
  reporter: "dot",
};
