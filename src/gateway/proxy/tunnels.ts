// TLS to backends whose certificates must have one of several names, or a URI. HAProxy can check neither.

import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { connect, createSecureContext, type PeerCertificate } from "node:tls";
import { memoize } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import type { Logger } from "../../util/log.ts";
import type { Tunnel } from "../haproxy/backends.ts";
import type { Link } from "../haproxy/binds.ts";
import { dial, parseEndpoint } from "./link-sockets.ts";

const HANDSHAKE_TIMEOUT_MS = 10_000;

type Target = { tunnel: Tunnel; endpoint: string };

const contextOf = memoize(({ authorities: ca, clientCertificate: pem }: Tunnel) =>
  createSecureContext({ ca, cert: pem, key: pem }),
);

export function hasName(certificate: X509Certificate, [type, value]: Tunnel["names"][number]): boolean {
  // Node.js puts quotes round a name that has a comma, and escapes that.
  const listed = certificate.subjectAltName?.split(", ") ?? [];
  if (listed.includes(`${type}:${value}`)) return true;
  return (
    type === "DNS" &&
    certificate.checkHost(value, { subject: "never", partialWildcards: false }) !== undefined
  );
}

/** Listens on a socket for each endpoint, which HAProxy dials in its place. */
export class Tunnels {
  readonly #options: { dir: string; link: Link; log: Logger };
  readonly #servers = new Map<string, Server>();

  constructor(options: { dir: string; link: Link; log: Logger }) {
    this.#options = options;
  }

  /** Connections that are open outlast their socket. */
  async keep(wanted: ReadonlyMap<string, Target>): Promise<void> {
    for (const [name, server] of this.#servers) {
      if (wanted.has(name)) continue;
      server.close();
      this.#servers.delete(name);
    }
    for (const [name, target] of wanted) {
      if (this.#servers.has(name)) continue;
      const path = join(this.#options.dir, name);
      rmSync(path, { force: true });
      const server = createServer({ allowHalfOpen: true }, (near) => void this.#carry(near, target));
      await once(server.listen(path), "listening");
      this.#servers.set(name, server);
    }
  }

  async #carry(near: Socket, { tunnel, endpoint }: Target): Promise<void> {
    const { link, log } = this.#options;
    const checkServerIdentity = (_host: string, { raw }: PeerCertificate): Error | undefined =>
      tunnel.names.some((name) => hasName(new X509Certificate(raw), name))
        ? undefined
        : new Error("its certificate has none of the policy's subjectAltNames");
    let far: Socket | undefined;
    near.on("error", () => far?.destroy());
    try {
      far = connect({
        socket: await dial(link, parseEndpoint(endpoint)),
        servername: tunnel.hostname,
        secureContext: contextOf(tunnel),
        ALPNProtocols: tunnel.isH2 ? ["h2"] : undefined,
        checkServerIdentity,
      });
      await once(far, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_TIMEOUT_MS) });
      await pipeline(near, far, near);
    } catch (error) {
      log.debug({ endpoint, error: messageOf(error) }, "a connection to a backend has failed");
      near.destroy();
      far?.on("error", () => undefined).destroy();
    }
  }
}
