/** Hex means the same in either case. Solana's base58 does not. */
export function oneSpelling(text: string): string {
  return text.startsWith("0x") ? text.toLowerCase() : text;
}
