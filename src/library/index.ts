export * from "@haia-trace/core";
