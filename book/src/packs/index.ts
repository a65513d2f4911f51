export { createGlossary } from "./glossary.js";
export { type Asset, type EventEntry, type Network, ownersOf, type Vocabulary } from "./vocabulary.js";
export { type PlacedWitness, witnessesIn } from "./witnesses.js";
