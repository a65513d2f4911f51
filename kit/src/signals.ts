const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `stop` on the first request to stop. A second ends the process as usual. Returns the way to stop listening. */
export function onStopSignal(stop: (signal: NodeJS.Signals) => void): () => void {
  const forget = (): void => {
    for (const signal of SIGNALS) process.off(signal, listener);
  };
  const listener = (signal: NodeJS.Signals): void => {
    forget();
    stop(signal);
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  return forget;
}

/** Cleans up after `work`, however it ends. After a request to stop, the signal then ends the process as usual. */
export async function withCleanUp<Result>(work: () => Promise<Result>, cleanUp: () => void): Promise<Result> {
  const forget = onStopSignal((signal) => {
    cleanUp();
    process.kill(process.pid, signal);
  });
  try {
    return await work();
  } finally {
    forget();
    cleanUp();
  }
}
