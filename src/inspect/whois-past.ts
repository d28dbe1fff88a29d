// Who held a public address at some time, by the ledger and its history.

import { AddressHistory, type Tenure } from "../api/address-history.ts";
import { IPAddress } from "../api/ip-address.ts";
import { NATTable } from "../api/nat-table.ts";
import { blockTenure, claimTenure, type OpenTenure, useTenures } from "../network/history/tenures.ts";
import { by, uniqueBy } from "../util/collections.ts";
import { UsageError, UserError } from "../util/errors.ts";
import { type Address, addressName, formatAddress } from "../util/ip/address.ts";
import type { ClusterReader } from "./reader.ts";
import { Snapshot } from "./snapshot.ts";
import type { Holder, Whois } from "./whois-answer.ts";

type Held = OpenTenure & Partial<Tenure> & { namespace: string };

const FORMS = [
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|GMT|[+-]\d\d:?\d\d)$/i,
  /^(?:\w{3},? )?(\d\d? \w{3} \d{4}) (\d\d:\d\d(?::\d\d)?) (UTC|GMT|[+-]\d{4})$/i,
];

export interface Moment {
  at: number;
  /** A time that is given to the minute or the second stands for all of that. */
  spanMs: number;
}

/** A time needs its zone, since a guess could blame the wrong tenant. */
export function parseMoment(text: string, now: number): Moment {
  const [, date = "", clock = "", zone = ""] =
    FORMS.map((form) => form.exec(text.trim())).find(Boolean) ?? [];
  const at = date ? Date.parse(`${date} ${clock} ${zone.replace(/^z$/i, "UTC")}`) : Number.NaN;
  if (Number.isNaN(at) || !isInCalendar(date))
    throw new UsageError(
      `"${text}" is not a time with its zone, such as 2026-01-31T14:05:09Z or "2026-01-31 15:05 +01:00"`,
    );
  if (at > now) throw new UsageError(`${new Date(at).toISOString()} is in the future`);
  const [, decimals = ""] = clock.split(".");
  return { at, spanMs: clock.length > "00:00".length ? Math.ceil(1000 / 10 ** decimals.length) : 60_000 };
}

/** Date.parse takes 30 February for a day in March. */
function isInCalendar(date: string): boolean {
  const day = date.includes("-") ? date.slice(-2) : date.slice(0, 2);
  return new Date(`${date} 00:00 UTC`).getUTCDate() === Number(day);
}

export async function whoisAt(
  reader: ClusterReader,
  address: Address,
  port: number | undefined,
  moment: Moment,
): Promise<Whois> {
  const [ip, snapshot] = [formatAddress(address), new Snapshot()];
  // Tenures move from the ledger to the history, so this order misses none.
  const claim = await reader.getIfAllowed(IPAddress, addressName(address));
  if (claim) await reader.read([NATTable], claim.spec.claimRef.namespace, snapshot);
  if (
    claim === false ||
    !(await reader.readIfAllowed([AddressHistory], { fieldSelector: `spec.ip=${ip}` }, snapshot))
  )
    throw new UserError("you may not read the history of public addresses; ask an administrator");

  const inNamespace = (namespace = "", tenures: readonly OpenTenure[] = []): Held[] =>
    tenures.map((tenure) => ({ ...tenure, namespace }));
  const all = [
    ...(claim
      ? inNamespace(claim.spec.claimRef.namespace, [
          claimTenure(claim),
          ...useTenures(claim),
          ...(claim.spec.ended ?? []),
        ])
      : []),
    ...snapshot
      .all(NATTable)
      .filter(({ spec }) => spec.ip === ip)
      .flatMap(({ metadata, spec }) =>
        inNamespace(metadata.namespace, [
          ...spec.holders.map((one) => blockTenure(spec, one)),
          ...(spec.ended ?? []),
        ]),
      ),
    ...snapshot.all(AddressHistory).flatMap(({ spec }) => inNamespace(spec.namespace, spec.tenures)),
  ];
  return { ip, port, at: new Date(moment.at).toISOString(), ...holdersAt(all, port, moment) };
}

export function holdersAt(
  all: readonly Held[],
  port: number | undefined,
  { at, spanMs }: Moment,
): Pick<Whois, "found" | "holders" | "notes"> {
  const endOf = ({ until }: Held): number =>
    until === undefined ? Number.POSITIVE_INFINITY : Date.parse(until);
  // A tenure is recorded twice if a write that was to end it failed. The later end is the true one.
  const tenures = uniqueBy(all.toSorted(by((one) => -endOf(one))), (one) =>
    [one.namespace, one.kind, one.name, one.port, one.since].join(),
  );
  const hasPort = ({ port: first = 0, endPort = 65_535 }: Held): boolean =>
    port === undefined || (first <= port && port <= endPort);
  const holders = tenures
    .filter((one) => Date.parse(one.since) < at + spanMs && at <= endOf(one) && hasPort(one))
    .sort(
      by(
        ({ kind }) => kind !== "IP",
        (one) => one.port ?? 0,
        ({ since }) => since,
      ),
    )
    .map((one): Holder => ({ holds: one.port ? "port block" : one.kind === "IP" ? "claim" : "use", ...one }));

  const count = (holds: Holder["holds"]): number => holders.filter((one) => one.holds === holds).length;
  const needsBlock = port !== undefined && holders.some(({ kind }) => kind === "NATGateway");
  const found = needsBlock ? count("port block") > 0 : holders.length > 0;
  const hasChanged = count("claim") > 1 || count("use") > 1 || (needsBlock && count("port block") > 1);
  return {
    found,
    holders,
    notes: [
      ...(hasChanged ? ["It changed hands at about that time. Give the time more exactly."] : []),
      ...(found
        ? []
        : ["The history goes back 30 days, unless the operator's --address-history says otherwise."]),
    ],
  };
}
