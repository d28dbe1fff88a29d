import { ANY_HOST, mostSpecificFirst } from "../hostnames.ts";
import type { Listener, Route } from "../model.ts";
import { type Candidate, sitesOf } from "../precedence.ts";
import { endpointAt } from "../wire.ts";
import type { Backends } from "./backends.ts";
import { dispatchFor } from "./dispatch.ts";
import type { Origin } from "./handling.ts";
import { NOT_FOUND } from "./list.ts";
import { type Files, section } from "./syntax.ts";

/** The link into the Network, and the proxy's addresses on it. */
export interface Link {
  name: string;
  addresses: readonly string[];
}

const NORMALIZERS = [
  "percent-decode-unreserved strict",
  "percent-to-uppercase strict",
  "path-merge-slashes",
  "path-strip-dot",
  "path-strip-dotdot full",
];

const CONDITIONS = [
  "acl is_decided var(txn.backend) -m beg b",
  "acl has_path path -m beg /",
  String.raw`acl is_untidy path -m sub % /. // \x5C \x23`,
  "acl is_upgrade req.fhdr(upgrade) -m found",
  "acl is_websocket req.hdr(upgrade) -i -m str websocket",
  // Backends differ on what these mean, so no policy could be sure of the path.
  String.raw`acl is_ambiguous path -m sub %2F %5C %00 /.; /..; \x5C \x23`,
];

// A tunnel of another protocol would carry requests past the routes and their policies.
const TIDYING = [
  "http-request return status 400 unless has_path",
  "http-request set-header upgrade websocket if is_websocket",
  "http-request del-header upgrade unless is_websocket",
  ...NORMALIZERS.map((normalizer) => `http-request normalize-uri ${normalizer} if is_untidy`),
  "http-request return status 400 if is_ambiguous",
  "http-request unset-var(txn.backend)",
];

interface Setting {
  routes: readonly Route[];
  link: Link;
  backends: Backends;
  files: Files;
}

/** For the listeners of one port. */
export function frontendFor(port: number, listeners: readonly Listener[], setting: Setting): string {
  const { routes, link, backends, files } = setting;
  const origin: Origin = {
    port,
    scheme: listeners.some(({ certificates }) => certificates) ? "https" : "http",
  };
  const { lookUp, prepare, list } = dispatchFor(
    sitesOf(listeners, routes),
    ({ route, rule }: Candidate, share) => backends.nameFor(route, rule, share, origin),
    files,
  );
  const tls =
    origin.scheme === "https" ? ` ssl crt-list ${certificateList(listeners, files)} alpn h2,http/1.1` : "";
  return section(`frontend port${port}`, [
    ...link.addresses.map((address) => `bind ${endpointAt(address, port)} interface ${link.name}${tls}`),
    ...CONDITIONS,
    "http-request set-header x-forwarded-for %[src]",
    `http-request set-header x-forwarded-proto ${origin.scheme}`,
    ...lookUp,
    // Most requests are done here.
    "http-request allow if is_decided has_path !is_untidy !is_upgrade",
    ...TIDYING,
    ...lookUp,
    ...prepare,
    "use_backend %[var(txn.backend)] if is_decided",
    ...list,
    `default_backend ${NOT_FOUND}`,
  ]);
}

/** The first is for names that no line has. That is the widest, since HAProxy's wildcard stands for just one label. */
function certificateList(listeners: readonly Listener[], files: Files): string {
  const lines = listeners
    .toSorted(mostSpecificFirst)
    .toReversed()
    .flatMap(({ hostname, certificates = [] }) =>
      certificates.map((pem) => `${files.add(pem, "pem")} ${hostname === ANY_HOST ? "" : hostname}\n`),
    );
  return files.add(lines.join(""), "list");
}
