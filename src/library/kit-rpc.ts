// JSON-RPC for plugins that read a chain: failover, retries, and log scans within a provider's limits.
export * from "@haia-trace/kit/rpc";
