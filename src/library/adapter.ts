// Helpers for adapters: exact JSON and decimals, shapes of outside data, and safe text. They need no Node.
export * from "@haia-trace/core/adapter";
export * from "@haia-trace/core/text";
