// Users' regular expressions never reach HAProxy's own engine, which backtracks. Lua runs their automata instead.

import { getOrCreate } from "../../util/collections.ts";
import { compile, type Dfa } from "../regex/dfa.ts";

/** For all the expressions that one request meets, which is some tens of milliseconds. */
const MAX_BYTES_READ = 1_000_000;

/** Past the limit every expression matches, so the request comes to a rule that has one, and that refuses it. */
export const REFUSE_IF_EXHAUSTED = `http-request return status 431 if { var(txn.bytes_read) -m int gt ${MAX_BYTES_READ} }`;

const MATCHER = `
local byte = string.byte
core.register_fetches("matches", function(txn, number, variable)
  local text = txn:get_var(variable)
  if not text then return 0 end
  local read = txn:get_var("txn.bytes_read") or 0
  if read > ${MAX_BYTES_READ} then return 1 end
  local automaton = automata[tonumber(number)]
  local columns, rows, row, at = automaton.columns, automaton.rows, automaton.rows[1], 0
  while at < #text and not row.is_final do
    at = at + 1
    row = rows[row[byte(columns, byte(text, at) + 1) + 1]]
  end
  txn:set_var("txn.bytes_read", read + at)
  return row.accepts and 1 or 0
end)
`;

export class Patterns {
  readonly #numbers = new Map<string, number>();
  readonly #tables: string[] = [];

  /** A condition on a variable. */
  test(pattern: string, variable: string, ignoresCase = false): string {
    const add = (): number => this.#tables.push(tableOf(compile(pattern, ignoresCase)));
    return `lua.matches(${getOrCreate(this.#numbers, `${ignoresCase} ${pattern}`, add)},${variable}) -m int 1`;
  }

  get script(): string | undefined {
    return this.#tables.length > 0
      ? `local automata = {\n${this.#tables.join(",\n")}\n}${MATCHER}`
      : undefined;
  }
}

function tableOf({ columns, states }: Dfa): string {
  const rows = states.map(({ accepts, next }, state) => {
    const marks = [accepts && "accepts=true", next.every((one) => one === state) && "is_final=true"];
    return `{${[...next.map((one) => one + 1), ...marks.filter(Boolean)].join()}}`;
  });
  return `{columns="${columns.map((column) => `\\${column}`).join("")}",rows={${rows.join()}}}`;
}
