import { expect, test } from "vitest";
import { Ruleset } from "../../src/agent/nft/ruleset.ts";
import { Table } from "../../src/agent/nft/table.ts";

const PAIRS = "type ipv4_addr . inet_service; flags interval";
const LISTING = `table inet netloom {
\tcounter used {
\t}
\tcounter unused {
\t}
\tset kept {
\t}
\tchain forward {
\t}
}`;

function tableWith(...counters) {
  const table = new Table();
  for (const name of ["kept", "added"]) table.set(name, PAIRS, ["10.0.0.1 . 80"]);
  table.set("plain", "type ipv4_addr", ["10.0.0.1"]);
  table.chain(
    "forward",
    counters.map((name) => table.counter(name)),
  );
  return table;
}

test("a takeover fills a new set of concatenated ranges before its rules, and not again with them", () => {
  const [ruleset, table] = [new Ruleset(LISTING), tableWith()];
  expect(ruleset.preparationFor(table)).toEqual([
    `add set inet netloom added { ${PAIRS}; }`,
    "add element inet netloom added { 10.0.0.1 . 80 }",
  ]);
  expect(ruleset.scriptFor(table).filter((line) => /^(flush set|add element)/.test(line))).toEqual([
    "flush set inet netloom kept",
    "add element inet netloom kept { 10.0.0.1 . 80 }",
    "add element inet netloom plain { 10.0.0.1 }",
  ]);
  expect(new Ruleset().preparationFor(table)).toEqual([]);
});

test("only a takeover deletes the counters that no rule uses", () => {
  const ruleset = new Ruleset(LISTING);
  const deletions = (table) => ruleset.scriptFor(table).filter((line) => line.startsWith("delete counter"));
  expect(deletions(tableWith("used"))).toEqual(["delete counter inet netloom unused"]);
  expect(deletions(tableWith())).toEqual([]);
});
