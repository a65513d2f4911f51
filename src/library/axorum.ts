export * from "@haia-trace/axorum-mcp";
