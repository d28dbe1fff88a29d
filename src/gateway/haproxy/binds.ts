import { ANY_HOST } from "../hostnames.ts";
import type { Listener } from "../model.ts";
import { endpointAt } from "../wire.ts";
import type { Files } from "./syntax.ts";

/** The link into the Network, and the proxy's addresses on it. */
export interface Link {
  name: string;
  addresses: readonly string[];
}

export function bindsOn({ name, addresses }: Link, port: number, ...options: string[]): string[] {
  return addresses.map((address) =>
    [`bind ${endpointAt(address, port)} interface ${name}`, ...options].join(" "),
  );
}

/** For a socket that is this listener's alone. */
export function tlsOptionsOf(
  { hostname, protocol, certificates, clients }: Listener,
  files: Files,
): string[] {
  if (!certificates) return [];
  const lines = certificates.map(
    (pem) => `${files.add(pem, "pem")} ${hostname === ANY_HOST ? "" : hostname}\n`,
  );
  const verify = clients?.isOptional ? "optional ca-ignore-err all crt-ignore-err all" : "required";
  return [
    `ssl crt-list ${files.add(lines.join(""), "list")}`,
    protocol === "TLS" ? "no-alpn" : "alpn h2,http/1.1",
    ...(clients ? [`ca-file ${files.add(clients.authorities, "pem")} verify ${verify}`] : []),
  ];
}
