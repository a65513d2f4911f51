import type { Vocabulary } from "../packs/vocabulary.js";
import type { SetIdentity } from "../store/set-writer.js";
import type { Source } from "./sources.js";

export interface Job {
  identity: SetIdentity;
  /** False for a template that an earlier build stored: it is kept current, but not reported. */
  asked: boolean;
}

/** Everything that a thread needs to work on a run. Plain data, so that it can be sent to one. */
export interface Setup {
  sources: readonly Source[];
  jobs: readonly Job[];
  vocabularies: readonly Vocabulary[];
  /** Take a line that opens as our recorder writes it on trust, and leave its parsing to the second pass. */
  skim: boolean;
  /** Random, so that no run can be written to make ids collide. The receipts do not depend on them. */
  hashSeed: number;
  fingerprintSeed: number;
}
