export * from "@haia-trace/circle";
