/** The start of a path that normalizing leaves alone. */
const STABLE_START = /^(\/(?![/.])[-\w.~!$&'()*+,;=:@]*)+/;
/** The characters at the start of a regular expression that stand for themselves, and are not optional. */
const LITERAL_START = /^\^?((?:(?:[-\w/~!&',;=:@]|\\[^\w\s])(?![?*{]))*)/;
const MAX_STEM_LENGTH = 1024;

/** Text that begins this path once it is normalized. */
export const stemOfPath = (path: string): string =>
  STABLE_START.exec(path)?.[0].slice(0, MAX_STEM_LENGTH) ?? "/";

/** Text that begins every path which the expression takes, in any dialect. */
export function stemOfPattern(pattern: string): string {
  const start = mayHaveAlternatives(pattern) ? "" : LITERAL_START.exec(pattern)?.[1];
  return stemOfPath(start?.replace(/\\(.)/g, "$1") ?? "");
}

/** Outside every group, that is. Dialects differ on quotations and odd classes, so any of those counts. */
function mayHaveAlternatives(pattern: string): boolean {
  if (!pattern.includes("|")) return false;
  const bare = pattern.replace(/\\./gs, "_").replace(/\[[^[\]]+\]/g, "_");
  if (pattern.includes("\\Q") || /[[\]]/.test(bare)) return true;
  let depth = 0;
  for (const character of bare) {
    if (character === "|" && depth <= 0) return true;
    depth += Number(character === "(") - Number(character === ")");
  }
  return false;
}
