// The access log, and the counts of each route.

import { CHOSEN } from "./choice.ts";
import { section } from "./syntax.ts";

export const ROUTE_TABLE = "routes";
/** The table's counters: first the milliseconds until responses began, and then one for each of these. */
export const STATUS_CLASSES = ["1xx", "2xx", "3xx", "4xx", "5xx"];

export const ROUTE_TABLE_SECTION = section(`backend ${ROUTE_TABLE}`, [
  `stick-table type string len 330 size 20k store conn_cnt,gpc(${STATUS_CLASSES.length + 1})`,
]);

export const tracking = (phase: string): string => `${phase} track-sc0 ${CHOSEN.route} table ${ROUTE_TABLE}`;

export const COUNTING = [
  "http-after-response sc-add-gpc(0,0) res.timer.hdr if { res.timer.hdr gt 0 }",
  ...STATUS_CLASSES.map((_name, at) => {
    const digit = at + 1;
    return `http-after-response sc-inc-gpc(${digit},0) if { status ${digit}00:${digit}99 }`;
  }),
];

/** A client's text is cut, so that the line never is. */
const quoted = (sample: string, length: number): string => `"%[${sample},bytes(0,${length}),json(utf8s)]"`;

const asJson = (fields: Record<string, string>): string =>
  `'{${Object.entries(fields)
    .map(([name, value]) => `"${name}":${value}`)
    .join()}}'`;

function logLines(phase: string, fields: Record<string, string>): string[] {
  const first = { time: '"%[date(0,ms),ms_utime(%Y-%m-%dT%H:%M:%S.%3NZ)]"', client: '"%ci"', port: "%fp" };
  const last = {
    route: `"%[${CHOSEN.route}]"`,
    rule: `"%[${CHOSEN.rule}]"`,
    endpoint: '"%si:%sp"',
    bytesIn: "%U",
    bytesOut: "%B",
    ending: '"%ts"',
  };
  return [
    // HAProxy's own notices are no JSON. They have a lower level than this, and so stay out.
    "log stdout len 16384 format raw daemon err",
    `${phase} set-log-level err`,
    "option log-separate-errors",
    "option dontlognull",
    `log-format ${asJson({ ...first, ...fields, ...last })}`,
    `error-log-format ${asJson({ ...first, status: "%ST", error: quoted("fc_err_str,regsub(^Success,Malformed)", 200) })}`,
  ];
}

/** It leaves out the query, which often has secrets. */
export const HTTP_LOG = logLines("http-request", {
  method: quoted("capture.req.method", 16),
  host: quoted("var(txn.host)", 260),
  path: quoted("var(txn.path)", 1024),
  status: "%ST",
  durationMs: "%Ta",
});

export const STREAM_LOG = logLines("tcp-request content", {
  host: quoted("var(txn.host)", 260),
  durationMs: "%Tt",
});
