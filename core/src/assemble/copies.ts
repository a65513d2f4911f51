import type { TraceEvent } from "../event/contract.js";
import type { CopyRule } from "../template/contract.js";
import { comparisonKey, payloadReader } from "./values.js";
import { compileWitnesses } from "./witness.js";

/** Given one operation's events in order, says whether each only repeats a fact that an earlier one reported. */
export type CopyTest = (event: TraceEvent) => boolean;

/** Facts that look alike: how many were counted, and which ones each way of reporting has shown. */
interface LikeFacts {
  counted: number;
  byWay: Map<number, Set<unknown>>;
}

export function compileCopies(rules: readonly CopyRule[]): () => CopyTest {
  const compiled = rules.map((rule) => ({
    fits: compileWitnesses([rule]),
    same: rule.same.map(payloadReader),
    apartBy: (rule.apart_by ?? []).map(payloadReader),
  }));

  return () => {
    const facts = new Map<string, LikeFacts>();
    return (event) => {
      const rule = compiled.find(({ fits }) => fits(event));
      if (!rule) return false;
      const values = rule.same.map((read) => read(event.payload)).map((value) => comparisonKey(value) ?? value);
      const key = JSON.stringify([event.event_type, compiled.indexOf(rule), values]);
      const like = facts.get(key) ?? { counted: 0, byWay: new Map() };
      facts.set(key, like);
      if (rule.apartBy.length === 0) return like.counted++ > 0;

      const marks = rule.apartBy.map((read) => comparisonKey(read(event.payload)));
      const way = marks.findIndex((mark) => mark !== undefined);
      const shown = (like.byWay.get(way) ?? new Set()).add(marks[way] ?? event.event_id);
      like.byWay.set(way, shown);
      if (shown.size <= like.counted) return true;
      like.counted++;
      return false;
    };
  };
}
