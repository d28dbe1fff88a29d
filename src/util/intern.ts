const MAX_SHARED = 8192;

/** Gives the value that it has lately given for the same key, or else this one. */
export function interner<T>(): (key: string, value: T) => T {
  const recent = new Map<string, T>();
  return (key, value) => {
    const known = recent.get(key);
    if (known !== undefined) return known;
    if (recent.size === MAX_SHARED) recent.clear();
    recent.set(key, value);
    return value;
  };
}

const internText = interner<string>();

/** An equal text that may be in memory already. For texts that thousands of objects keep. */
export const shared = (text: string): string => internText(text, text);
