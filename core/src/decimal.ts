/** An exact amount: `units / 10 ** scale`. */
export interface Decimal {
  readonly units: bigint;
  readonly scale: number;
}

export const ZERO: Decimal = { units: 0n, scale: 0 };

const DECIMAL = /^-?\d+(?:\.\d+)?$/;
/** A double holds any decimal of this many digits; a longer one may have been rounded on the way in. */
const DIGITS_A_DOUBLE_HOLDS = 15;

/** A decimal string, a bigint, or a number that cannot have been rounded, as text. Anything else is undefined. */
export function decimalText(value: unknown): string | undefined {
  if (typeof value === "string") return DECIMAL.test(value) ? value : undefined;
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return String(value);
  if (typeof value !== "number") return undefined;
  const text = String(value);
  return DECIMAL.test(text) && text.replace(/^[-0.]+|\./g, "").length <= DIGITS_A_DOUBLE_HOLDS ? text : undefined;
}

export function parseDecimal(value: unknown): Decimal | undefined {
  const text = decimalText(value);
  if (text === undefined) return undefined;
  const point = text.indexOf(".");
  if (point < 0) return { units: BigInt(text), scale: 0 };
  return { units: BigInt(text.slice(0, point) + text.slice(point + 1)), scale: text.length - point - 1 };
}

export function addDecimals(left: Decimal, right: Decimal): Decimal {
  const scale = Math.max(left.scale, right.scale);
  return { units: unitsAt(scale, left) + unitsAt(scale, right), scale };
}

export function subtractDecimals(left: Decimal, right: Decimal): Decimal {
  return addDecimals(left, { units: -right.units, scale: right.scale });
}

export function compareDecimals(left: Decimal, right: Decimal): number {
  const scale = Math.max(left.scale, right.scale);
  return Math.sign(Number(unitsAt(scale, left) - unitsAt(scale, right)));
}

/** The shortest plain text of an amount, with its point moved `decimals` places to the left. */
export function formatDecimal({ units, scale }: Decimal, decimals = 0): string {
  const places = scale + decimals;
  const digits = String(units < 0n ? -units : units).padStart(places + 1, "0");
  const point = digits.length - places;
  let end = digits.length;
  while (end > point && digits[end - 1] === "0") end--;
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${end > point ? "." : ""}${digits.slice(point, end)}`;
}

function unitsAt(scale: number, amount: Decimal): bigint {
  return scale === amount.scale ? amount.units : amount.units * 10n ** BigInt(scale - amount.scale);
}
