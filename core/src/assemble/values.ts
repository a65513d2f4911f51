import { decimalText, formatDecimal, parseDecimal } from "../decimal.js";

const HEX = /^0x[0-9a-f]+$/i;

/** Reads a dotted path from a payload. A null counts as absent. */
export function payloadReader(path: string): (payload: unknown) => unknown {
  const steps = path.split(".");
  return (payload) => {
    let value = payload;
    for (const step of steps) {
      if (typeof value !== "object" || value === null) return undefined;
      value = (value as Record<string, unknown>)[step];
    }
    // An inherited method, such as `constructor`, is not data.
    return typeof value === "function" ? undefined : (value ?? undefined);
  };
}

/**
 * Equal for values that templates treat as equal: amounts by their worth, `0x` hex in either case, anything else
 * exactly. Undefined for a value that cannot be compared, such as an object or a rounded number.
 */
export function comparisonKey(value: unknown): string | boolean | undefined {
  if (typeof value === "boolean") return value;
  const amount = parseDecimal(value);
  if (amount) return formatDecimal(amount);
  if (typeof value !== "string") return undefined;
  return HEX.test(value) ? value.toLowerCase() : value;
}

/** Whether only this very value compares equal to it. */
export function hasOneSpelling(value: string | number | boolean): boolean {
  return typeof value === "boolean" || (decimalText(value) === undefined && !HEX.test(String(value)));
}

/** A value as it appears in a violation. */
export function displayValue(value: unknown): string {
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "an object";
  if (typeof value === "number" && decimalText(value) === undefined) return "a rounded number";
  return String(value);
}
