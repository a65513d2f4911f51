export * from "@haia-trace/x402/guard";
