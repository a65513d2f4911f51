const running: { stop(): void }[] = [];

/** Stops something when the test ends, in a suite that has `afterEach(stopAll)`. */
export function stoppedLater<Thing extends { stop(): void }>(thing: Thing) {
  running.push(thing);
  return thing;
}

export function stopAll() {
  for (const thing of running.splice(0)) thing.stop();
}

export async function until(condition: () => unknown) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}
