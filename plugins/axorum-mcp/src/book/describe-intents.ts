import type { IntentPage } from "./intents.js";

export function describeIntents({ intents, next_offset }: IntentPage, isNarrowed: boolean): string {
  if (intents.length === 0) {
    return (
      `No ${isNarrowed ? "such " : ""}intents are on record. That does not prove that none was sent: it may have ` +
      "been recorded in another trace folder, or not at all."
    );
  }
  const order = intents.some(({ outcome }) => outcome === "unknown")
    ? "Intents with an unknown outcome come first. Each may have posted: read it back, or retry it under its own id."
    : "The latest intents, newest first.";
  return next_offset === undefined ? order : `${order} There are older ones, from offset ${next_offset}.`;
}
