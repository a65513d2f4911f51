const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `stop` on the first request to stop. A second ends the process as usual. Returns the way to stop listening. */
export function onStopSignal(stop: () => void): () => void {
  const forget = (): void => {
    for (const signal of SIGNALS) process.off(signal, listener);
  };
  const listener = (): void => {
    forget();
    stop();
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  return forget;
}
