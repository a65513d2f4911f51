/** The candidate that `word` is most likely a misspelling of, ignoring case and outer spaces. */
export function nearestSpelling(
  word: string,
  candidates: Iterable<string>,
  maxEdits: number = Math.max(2, Math.floor(word.length / 3)),
): string | undefined {
  const typed = word.trim().toLowerCase();
  let nearest: string | undefined;
  let fewest = maxEdits + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= fewest) continue;
    const edits = editDistance(typed, candidate.toLowerCase());
    if (edits < fewest) [nearest, fewest] = [candidate, edits];
  }
  return nearest;
}

/** The tail of a message about an unknown `word`: its nearest spelling, or else the choices if they are few. */
export function spellingHint(word: string, candidates: readonly string[]): string {
  const nearest = nearestSpelling(word, candidates);
  if (nearest !== undefined) return `; did you mean "${nearest}"?`;
  return candidates.length > 0 && candidates.length <= 12 ? `; expected one of ${candidates.join(", ")}` : "";
}

function editDistance(from: string, to: string): number {
  const row = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    let diagonal = line;
    row[0] = line + 1;
    for (let column = 1; column <= to.length; column++) {
      const above = row[column] as number;
      const replaced = diagonal + (from[line] === to[column - 1] ? 0 : 1);
      row[column] = Math.min(replaced, above + 1, (row[column - 1] as number) + 1);
      diagonal = above;
    }
  }
  return row[to.length] as number;
}
