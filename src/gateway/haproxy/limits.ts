import { parseDuration } from "../../util/duration.ts";
import { digest } from "../../util/hash.ts";
import type { Limit } from "../model.ts";
import { argument, section } from "./words.ts";

export const PEERS = "successor";
/** Past this, the callers who were seen longest ago are forgotten. */
const MAX_CALLERS = 100_000;

type Counter = NonNullable<Limit["counters"]>[number];

export interface Limiter {
  tables: string[];
  /** Limits that need no identity come first, so that they slow down the guessing of keys too. */
  beforeAuth: string[];
  afterAuth: string[];
}

const secondsOf = (window: string): number => (parseDuration(window) ?? 0) / 1000;

export function limiterFor(policy: string, limits: readonly Limit[]): Limiter {
  const tracked = limits.map((limit, slot) => {
    const { name, counters = [], rates } = limit;
    const windows = rates.map(({ window }) => secondsOf(window));
    const table = `t${digest(policy, name, counters, windows)}`;
    const needsIdentity = counters.some(({ type }) => type === "Identity");
    return { ...limit, slot, table, windows, needsIdentity };
  });
  const stage = (some: typeof tracked): string[] => [
    ...some.flatMap(({ counters = [], rates, slot, table }) => [
      ...trackingLines(counters, slot, table),
      ...rates.map(({ limit, window }, at) => {
        const isSpent = `{ sc_gpc${at}_rate(${slot}) ge ${limit} }`;
        return `http-request return status 429 hdr retry-after ${secondsOf(window)} if ${isSpent}`;
      }),
    ]),
    // HAProxy's own request rate would count refused requests, and lock out whoever keeps trying.
    ...some.flatMap(({ rates, slot }) => rates.map((_rate, at) => `http-request sc-inc-gpc${at}(${slot})`)),
  ];
  return {
    tables: tracked.map(({ table, windows }) => tableFor(table, windows)),
    beforeAuth: stage(tracked.filter(({ needsIdentity }) => !needsIdentity)),
    afterAuth: stage(tracked.filter(({ needsIdentity }) => needsIdentity)),
  };
}

/** A value that is missing counts as empty. A request without a key would not be limited at all. */
function trackingLines(counters: readonly Counter[], slot: number, table: string): string[] {
  const variables = counters.map((counter, at) => ({ counter, variable: `txn.counter${slot}_${at}` }));
  const key = ["str(k)", ...variables.map(({ variable }) => `concat(/,${variable})`), "sha1"].join();
  return [
    ...variables.map(({ counter, variable }) => `http-request set-var(${variable}) ${sampleOf(counter)}`),
    `http-request track-sc${slot} ${key} table ${table}`,
  ];
}

function sampleOf({ type, header = "" }: Counter): string {
  if (type === "Header") return `req.fhdr(${argument(header)},1),sha1,hex`;
  // One IPv6 client has a whole /64.
  return type === "Identity" ? "var(txn.identity)" : "src,ipmask(32,64)";
}

function tableFor(name: string, windows: readonly number[]): string {
  const stored = windows.map((seconds, at) => `gpc${at}_rate(${seconds}s)`).join();
  const expiry = 2 * Math.max(...windows);
  return section(`backend ${name}`, [
    `stick-table type binary len 20 size ${MAX_CALLERS} expire ${expiry}s peers ${PEERS} store ${stored}`,
  ]);
}
