/** "a, b, c and 7 more": a list that stays short however many there are. */
export function listSome(names: readonly string[], max = 5): string {
  const shown = names.slice(0, max).join(", ");
  return names.length > max ? `${shown} and ${names.length - max} more` : shown;
}

export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 3)}...` : text;
}

/** The word that a typing slip most likely stands for, if one is near. */
export function closest(typed: string, words: readonly string[]): string | undefined {
  const folded = typed.toLowerCase();
  const near = (word: string, max: number): boolean => isWithin(folded, word.toLowerCase(), max);
  return [0, 1, ...(typed.length > 4 ? [2] : [])].flatMap((max) =>
    words.filter((word) => near(word, max)),
  )[0];
}

function isWithin(a: string, b: string, edits: number): boolean {
  if (a === b) return true;
  if (Math.abs(a.length - b.length) > edits) return false;
  const [restOfA, restOfB] = [a.slice(1), b.slice(1)];
  if (a[0] === b[0]) return isWithin(restOfA, restOfB, edits);
  return (
    edits > 0 &&
    (isWithin(restOfA, restOfB, edits - 1) ||
      isWithin(restOfA, b, edits - 1) ||
      isWithin(a, restOfB, edits - 1))
  );
}

/** Text from files and objects must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}
