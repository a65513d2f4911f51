import { addDecimals, type Decimal, parseDecimal, ZERO } from "../decimal.js";
import type { Evidence, Question } from "./evidence.js";

/** One observation of a payload field. */
export interface Reading {
  position: number;
  field: string;
  value: unknown;
}

export function readingsOf(evidence: Evidence, questions: readonly Question[]): Reading[] {
  const readings: Reading[] = [];
  for (const question of questions) {
    const { positions, values } = evidence.of(question);
    for (let index = 0; index < positions.length; index++) {
      readings.push({ position: positions[index] as number, field: question.field as string, value: values[index] });
    }
  }
  return readings;
}

/** Undefined if any reading is not an exact amount. */
export function totalOf(readings: readonly Reading[]): Decimal | undefined {
  let total = ZERO;
  for (const { value } of readings) {
    const amount = parseDecimal(value);
    if (!amount) return undefined;
    total = addDecimals(total, amount);
  }
  return total;
}
