// Both ends of a connection between a Gateway and an export.

import type { ExportedPort, MutualTls } from "../model.ts";
import { importedBy } from "../names.ts";
import type { Section } from "./backends.ts";
import { bindsOn, type Link } from "./binds.ts";
import { type Files, section } from "./syntax.ts";

/** A cluster whose API server is silent cannot say that an endpoint has failed. */
const HEALTH_CHECK = "check inter 2s fall 2 rise 1";

function tlsOptions(name: string, tls: MutualTls | undefined, files: Files): string | undefined {
  const certificate = tls?.certificates[name];
  if (!certificate) return undefined;
  return `ssl crt ${files.addRenewable(name, certificate)} ca-file ${files.add(tls.authorities, "pem")} verify required`;
}

/** An import is never dialled in plain text: without a certificate, its section gets no servers. */
export function secured(given: Section, tls: MutualTls | undefined, files: Files): Section {
  const name = importedBy(given.backend);
  if (name === undefined) return given;
  const options = tlsOptions(name, tls, files);
  return options
    ? { ...given, serverOptions: `${options} verifyhost ${name} ${HEALTH_CHECK}` }
    : { ...given, backend: undefined };
}

export function exportedPortFor(
  { name, id, port, backend }: ExportedPort,
  {
    tls,
    gateways,
    link,
    files,
  }: { tls: MutualTls | undefined; gateways: readonly string[]; link: Link; files: Files },
): { frontend: string; backend: Section } {
  const options = tlsOptions(name, tls, files);
  if (!options) throw new Error(`the routing has no certificate for ${name}`);
  const admitted = files.add(gateways.map((gateway) => `${gateway}\n`).join(""), "list");
  const pods = `pods${port}`;
  const frontend = section(`frontend port${port}`, [
    "mode tcp",
    // This bounds the handshake. The timeout of tunnels holds after it.
    "timeout client 10s",
    ...bindsOn(link, port, options),
    // The importers' health checks then fail, and they send their requests to other clusters.
    `tcp-request connection reject if { nbsrv(${pods}) eq 0 }`,
    `tcp-request session reject unless { ssl_c_s_dn(cn) -m str ${name} } { ssl_c_s_dn(ou) -m sub ${id} }`,
    `tcp-request session reject unless { ssl_c_s_dn(o) -m str -f ${admitted} }`,
    `default_backend ${pods}`,
  ]);
  return { frontend, backend: { name: pods, lines: ["mode tcp"], backend, serverOptions: HEALTH_CHECK } };
}
