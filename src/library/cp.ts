export * from "@haia-trace/core/cp";
