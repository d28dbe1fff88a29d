// The frontends of one TCP port.

import { digest } from "../../util/hash.ts";
import { type Listener, readsRequests } from "../model.ts";
import { sitesFor, sitesOf } from "../precedence.ts";
import { bindsOn, tlsOptionsOf } from "./binds.ts";
import { rolls, useBackend } from "./choice.ts";
import { httpLines, type Setting } from "./frontend.ts";
import { catchAllIn, type Numbered, numberSites, siteActions } from "./sites.ts";
import { section } from "./syntax.ts";
import { STREAM_LOG } from "./telemetry.ts";

/** Each takes a second connection behind it, which must find room among the 20,000. */
const MAX_RELAYED_CONNECTIONS = 9000;

export function frontendsFor(port: number, listeners: readonly Listener[], setting: Setting): string[] {
  const { link, files } = setting;
  const name = `frontend port${port}`;
  if (listeners.some(({ protocol }) => protocol === "TCP")) {
    const sites = streamSites(listeners, setting);
    const choices = sites.flatMap((site) => choiceLines(site, sites, setting, false));
    return [section(name, [...bindsOn(link, port), ...streamLines(sites, undefined, setting), ...choices])];
  }
  const [only, ...others] = listeners;
  const isSecure = listeners.some(({ protocol, certificates }) => protocol ?? certificates);
  if (!only || (isSecure && (only.protocol || others.length > 0)))
    return byServerName(port, listeners, setting);
  const lines = httpLines({ port, scheme: isSecure ? "https" : "http" }, listeners, setting);
  return [section(name, [...bindsOn(link, port, ...tlsOptionsOf(only, files)), ...lines])];
}

/**
 * HAProxy would choose among a socket's certificates by their type of key, and knows wildcards of one label only.
 * So the name in the client's hello is read first, and each listener that ends TLS has a socket of its own behind that.
 */
function byServerName(port: number, listeners: readonly Listener[], setting: Setting): string[] {
  const { link, files } = setting;
  const sites = streamSites(listeners, setting);
  const ending = listeners.filter(({ certificates }) => certificates);
  const socketOf = (listener: string): number => ending.findIndex(({ name }) => name === listener) + 1;
  const addressOf = (listener: string): string => files.addSocket(port, listener);
  const relayTo = (listener: string): string => `relay${digest(port, listener)}`;
  const bindsOf = (protocol: Listener["protocol"]): string[] =>
    ending
      .filter((listener) => listener.protocol === protocol)
      .map((listener) =>
        [
          `bind ${addressOf(listener.name)} id ${socketOf(listener.name)} accept-proxy`,
          ...tlsOptionsOf(listener, files),
        ].join(" "),
      );

  const hello = section(`frontend port${port}`, [
    ...bindsOn(link, port),
    `maxconn ${MAX_RELAYED_CONNECTIONS}`,
    "tcp-request inspect-delay 10s",
    "tcp-request content reject unless { req.ssl_hello_type 1 }",
    // HAProxy finds no name in a hello that goes on past its first record, and would take it for one without.
    "tcp-request content set-var(txn.record) req.payload(3,2),be2dec(,2)",
    "tcp-request content reject if { req.payload(6,3),be2dec(,3),add(4),sub(txn.record) -m int gt 0 }",
    ...streamLines(sites, "req.ssl_sni", setting),
    ...sites.flatMap((site) =>
      socketOf(site.listener)
        ? `use_backend ${relayTo(site.listener)} if { var(txn.site) -m int ${site.first} }`
        : choiceLines(site, sites, setting, false),
    ),
  ]);
  const relays = ending.map(({ name }) =>
    section(`backend ${relayTo(name)}`, [
      "mode tcp",
      "tcp-request content set-log-level silent",
      `server listener ${addressOf(name)} send-proxy-v2`,
    ]),
  );

  const frontends = [hello, ...relays];
  const [https, tls] = [bindsOf(undefined), bindsOf("TLS")];
  if (https.length > 0) {
    const lines = httpLines({ port, scheme: "https" }, listeners, setting, socketOf);
    frontends.push(section(`frontend https${port}`, [...https, ...lines]));
  }
  if (tls.length > 0) {
    const choices = sites
      .filter(({ listener }) => socketOf(listener))
      .flatMap((site) => choiceLines(site, sites, setting, true, `so_id ${socketOf(site.listener)}`));
    frontends.push(
      section(`frontend tls${port}`, [...tls, ...streamLines(sites, "ssl_fc_sni", setting), ...choices]),
    );
  }
  return frontends;
}

function streamSites(listeners: readonly Listener[], { routes }: Setting): Numbered[] {
  return numberSites(
    sitesOf(
      listeners,
      routes.filter((route) => !readsRequests(route)),
    ),
  );
}

/** A connection for which no backend is chosen is closed. */
function streamLines(
  sites: readonly Numbered[],
  serverName: string | undefined,
  { files }: Setting,
): string[] {
  const actions = [
    `set-var(txn.site) int(${catchAllIn(sites)})`,
    "set-var(txn.dice) rand",
    ...(serverName ? [`set-var(txn.host) ${serverName}`, ...siteActions(sites, "var(txn.host)", files)] : []),
  ];
  return ["mode tcp", ...STREAM_LOG, ...actions.map((action) => `tcp-request content ${action}`)];
}

/** The oldest route of the most specific hostname takes all. */
function choiceLines(
  site: Numbered,
  sites: readonly Numbered[],
  { backends }: Setting,
  hasEndedTls: boolean,
  ...tests: string[]
): string[] {
  const winner =
    site.candidates[0] ?? sitesFor(sites, site.hostname).flatMap(({ candidates }) => candidates)[0];
  if (!winner) return [];
  const { route, rule } = winner;
  return rolls(rule.shares).map(({ share, dice }) => {
    const choice = backends.forStreams(route, rule, hasEndedTls ? share : { ...share, tls: undefined });
    const all = [`var(txn.site) -m int ${site.first}`, ...tests, ...dice];
    return `${useBackend(choice)} if ${all.map((test) => `{ ${test} }`).join(" ")}`;
  });
}
