import * as fc from "fast-check";
import { expect, test } from "vitest";
import { accepts, compile } from "../../src/gateway/regex/dfa.ts";
import { stemOfPattern } from "../../src/gateway/regex/stem.ts";
import { check } from "../support/property.ts";

const { pattern: anyPattern } = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom("a", "B", "/", ".", "[^/]", "\\w", "[a-b1]", "\\."),
    tie("pattern").map((inner) => `(${inner})`),
  ),
  piece: fc.oneof(
    {
      weight: 8,
      arbitrary: fc
        .tuple(tie("atom"), fc.constantFrom("", "", "*", "+", "?", "{2}", "{0,2}", "*?"))
        .map(joined),
    },
    { weight: 1, arbitrary: fc.constantFrom("^", "$") },
  ),
  pattern: fc
    .array(fc.array(tie("piece"), { maxLength: 3 }).map(joined), { minLength: 1, maxLength: 2 })
    .map((alternatives) => alternatives.join("|")),
}));
const pattern = anyPattern.filter((source) => source.length < 30);
function joined(parts) {
  return parts.join("");
}
const texts = fc.array(fc.array(fc.constantFrom(..."aAbB/1.".split("")), { maxLength: 5 }).map(joined), {
  minLength: 30,
});

test("an automaton takes what JavaScript's own engine takes as a whole", () => {
  check(
    fc.property(pattern, fc.boolean(), texts, (source, ignoresCase, some) => {
      const [ours, theirs] = [
        compile(source, ignoresCase),
        new RegExp(`^(?:${source})$`, ignoresCase ? "i" : ""),
      ];
      expect(some.filter((text) => accepts(ours, text))).toEqual(some.filter((text) => theirs.test(text)));
    }),
  );
});

test("every path that an expression takes begins with its stem", () => {
  check(
    fc.property(pattern, texts, (rest, some) => {
      const source = `/${rest}`;
      const taken = some.map((text) => `/${text}`).filter((path) => accepts(compile(source), path));
      expect(taken.filter((path) => !path.startsWith(stemOfPattern(source)))).toEqual([]);
    }),
  );
});

test("(?i) at the start ignores case", () => {
  expect(["/ADMIN", "/admin", "/other"].map((path) => accepts(compile("(?i)/Admin"), path))).toEqual([
    true,
    true,
    false,
  ]);
});

test.each([
  ["(a)\\1", "back-reference"],
  ["a(?=b)", "lookaround"],
  ["\\bword", "word boundary"],
  ["(a", "not valid"],
  ["[[:alpha:]]+", "reads differently"],
  ["\\Aa\\z", "reads differently"],
  ["\\p{L}", "reads differently"],
  ["é", "outside ASCII"],
  ["((a{99}){99}){99}", "repeats too much"],
  ["(){999999999}", "repeats too much"],
  [".*a.{20}", "too complex"],
  ["a".repeat(1025), "longer than"],
])("%s is refused", (source, why) => {
  expect(() => compile(source)).toThrow(why);
});
