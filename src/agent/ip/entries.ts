// Routes, rules, neighbours and addresses, as plain data.

import { bitsOf, type Family, familyOfText } from "../../util/ip/address.ts";
import { ROUTE_PROTOCOL } from "../names.ts";

export const MAIN_TABLE = 254;
const USUAL_METRIC = 10;

export interface Way {
  link: string;
  via?: string;
  /** The gateway needs no route of its own. */
  isOnLink?: boolean;
}

export interface Route {
  type: "route";
  /** Always with its length. */
  to: string;
  table: number;
  metric?: number;
  protocol?: number;
  way: Way | "unreachable" | "blackhole";
  source?: string;
}

export interface Rule {
  type: "rule";
  family: Family;
  priority: number;
  table: number;
  mark?: number;
  /** Absent if every bit of the mark counts. */
  mask?: number;
  from?: string;
  to?: string;
  port?: number;
}

export type Entry =
  | Route
  | Rule
  /** `scope` is absent if it is global. */
  | { type: "address"; address: string; link: string; scope?: "link" | "other" }
  | { type: "neighbour"; address: string; link: string; mac: string }
  | { type: "proxy"; address: string; link: string }
  /** `vni` is absent if it is the link's own. */
  | { type: "fdb"; mac: string; link: string; remote: string; vni?: number };

/** One of the agent's own routes. */
export function route(
  { to, table = MAIN_TABLE, metric = USUAL_METRIC }: { to: string; table?: number; metric?: number },
  way: Route["way"],
): Route {
  return { type: "route", to: withLength(to), table, metric, protocol: ROUTE_PROTOCOL, way };
}

export function neighbour(address: string, mac: string, link: string): Entry {
  return { type: "neighbour", address, mac, link };
}

export function withLength(to: string): string {
  return to.includes("/") ? to : `${to}/${bitsOf(familyOfText(to))}`;
}

export function withoutLength(address: string): string {
  return address.replace(/\/.*/, "");
}

/** An entry replaces the one that has the same key. */
export function keyOfEntry(entry: Entry): string {
  switch (entry.type) {
    case "route":
      return `${entry.to} ${entry.table} ${entry.metric}`;
    case "neighbour":
      return `neigh ${entry.address} ${entry.link}`;
    case "fdb":
      return `fdb ${entry.mac} ${entry.link}`;
    case "rule":
    case "address":
    case "proxy":
      return spell(entry);
  }
}

/** Each word that has a value, with that value. */
function words(values: Record<string, string | number | undefined>): string {
  return Object.entries(values)
    .flatMap(([word, value]) => (value === undefined ? [] : `${word} ${value}`))
    .join(" ");
}

/** Much as `ip` would write it. */
export function spell(entry: Entry): string {
  switch (entry.type) {
    case "route": {
      const { to, way, source: src, table, metric, protocol: proto } = entry;
      const path = typeof way === "string" ? way : words({ via: way.via, dev: way.link });
      return `route ${to} ${path} ${words({ src, table, metric, proto })}`;
    }
    case "rule": {
      const { family, priority: pref, mark: fwmark, mask, from, to, port: dport, table } = entry;
      return `rule ${family} ${words({ pref, fwmark, mask: mask?.toString(16), from, to, dport, table })}`;
    }
    case "address":
    case "proxy":
      return `${entry.type} ${entry.address} dev ${entry.link}`;
    case "neighbour":
      return `neigh ${entry.address} lladdr ${entry.mac} dev ${entry.link}`;
    case "fdb":
      return `fdb ${entry.mac} ${words({ dev: entry.link, dst: entry.remote, vni: entry.vni })}`;
  }
}
