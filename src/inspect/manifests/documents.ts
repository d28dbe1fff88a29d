import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseAllDocuments,
  visit,
} from "yaml";
import { messageOf } from "../../util/errors.ts";
import { isRecord } from "../../util/json.ts";
import { KUBECTL_YAML, tidy } from "./dialect.ts";
import { MAX_FILE_BYTES } from "./sources.ts";

export type Path = readonly PropertyKey[];

/** One object of a file, or the reason why a part of the file gave none. */
export type Entry = { value: unknown; lineOf: (path: Path) => number } | { line: number; problem: string };

const MAX_DEPTH = 100;
const MAX_ALIASES = 10_000;
const TOO_DEEP = `is nested more than ${MAX_DEPTH} levels deep`;

/** The objects in YAML or JSON text. Lists are opened, and empty documents are skipped. */
export function readEntries(text: string): Entry[] {
  const stream = tidy(text);
  if (isNestedTooDeep(stream)) return [{ line: 1, problem: TOO_DEEP }];

  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  // Aliases may not make a file larger than it could be without them.
  const budget = { left: MAX_FILE_BYTES };
  return parseAllDocuments(stream, { ...KUBECTL_YAML, lineCounter }).flatMap((document): Entry[] => {
    const [error] = document.errors;
    if (error) return [{ line: lineAt(error.pos[0]), problem: error.message }];
    const lineOf = (path: Path): number => lineAt(offsetOf(document, path));
    try {
      const twice = repeatedKey(document);
      if (twice)
        return [{ line: lineAt(twice.offset), problem: `${twice.key} is given twice; is a --- missing?` }];
      const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
      spend(budget, value, 0);
      return value === null ? [] : open(value, lineOf);
    } catch (thrown) {
      // The stack overflows on a map that merges itself.
      return [{ line: lineOf([]), problem: thrown instanceof RangeError ? TOO_DEEP : messageOf(thrown) }];
    }
  });
}

/** The parser is slow to give up on this, and the lexer is quick to see it. */
function isNestedTooDeep(text: string): boolean {
  let brackets = 0;
  let dashes = 0;
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") brackets++;
    else if (token === "]" || token === "}") brackets--;
    else if (token === "-" || token === "?") dashes++;
    else if (token === "\n") dashes = 0;
    if (brackets + dashes > MAX_DEPTH) return true;
  }
  return false;
}

function repeatedKey(document: Document): { key: string; offset: number } | undefined {
  let found: { key: string; offset: number } | undefined;
  visit(document, {
    Map(_key, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) found ??= { key: String(key.source), offset: key.range?.[0] ?? 0 };
        seen.add(key.value);
      }
    },
  });
  return found;
}

/** Counts no more for a value than its shortest spelling takes. */
function spend(budget: { left: number }, value: unknown, depth: number): void {
  budget.left -= typeof value === "string" ? value.length + 1 : 1;
  if (budget.left < 0) throw new Error(`its aliases expand to more than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  if (depth > MAX_DEPTH) throw new Error(TOO_DEEP);
  const members: unknown[] = Array.isArray(value)
    ? value
    : isRecord(value)
      ? Object.entries(value).flat()
      : [];
  for (const member of members) spend(budget, member, depth + 1);
}

function open(value: unknown, lineOf: (path: Path) => number): Entry[] {
  if (!isRecord(value) || typeof value.kind !== "string" || !value.kind.endsWith("List"))
    return [{ value, lineOf }];
  const { apiVersion, kind, items = [] } = value;
  // Some projects have kinds such as AccessList.
  if (kind !== "List" && !("items" in value)) return [{ value, lineOf }];
  if (items === null) return [];
  if (!Array.isArray(items)) return [{ line: lineOf(["items"]), problem: "items must be a list" }];
  // The API's own typed lists may leave these out of their items.
  const implied = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
  return items.flatMap((item: unknown, at) =>
    open(isRecord(item) ? { ...implied, ...item } : item, (path) => lineOf(["items", at, ...path])),
  );
}

/** Where a field is, or else the nearest of its parents that the file has. */
function offsetOf(document: Document, path: Path): number {
  const startOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined);
  let node: unknown = document.contents;
  let offset = startOf(node) ?? 0;
  for (const step of path) {
    if (isAlias(node)) break;
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) && typeof step === "number" ? node.items[step] : pair?.value;
    offset = startOf(pair?.key ?? node) ?? offset;
  }
  return offset;
}
