export * from "@haia-trace/x402";
