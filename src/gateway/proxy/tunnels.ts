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
import type { TunnelEnd } from "../haproxy/render.ts";
import { dial, parseEndpoint } from "./link-sockets.ts";

const HANDSHAKE_TIMEOUT_MS = 10_000;
const RETRIES = 3;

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
  #wanted: ReadonlyMap<string, TunnelEnd> = new Map();

  constructor(options: { dir: string; link: Link; log: Logger }) {
    this.#options = options;
  }

  /** Connections that are open outlast their socket. */
  async keep(wanted: ReadonlyMap<string, TunnelEnd>): Promise<void> {
    this.#wanted = wanted;
    for (const [name, server] of this.#servers) {
      if (wanted.has(name)) continue;
      server.close();
      this.#servers.delete(name);
    }
    for (const [name, target] of wanted) {
      if (this.#servers.has(name)) continue;
      const path = join(this.#options.dir, name);
      rmSync(path, { force: true });
      const server = createServer(
        { allowHalfOpen: true },
        (near) => void this.#carry(near, this.#wanted.get(name) ?? target),
      );
      await once(server.listen(path), "listening");
      this.#servers.set(name, server);
    }
  }

  /** HAProxy's own connection never fails, so the retries on other endpoints are made here. */
  async #carry(near: Socket, { tunnel, endpoint, endpoints }: TunnelEnd): Promise<void> {
    near.on("error", () => undefined);
    const at = endpoints.indexOf(endpoint);
    for (const one of [...endpoints.slice(at), ...endpoints.slice(0, at)].slice(0, 1 + RETRIES)) {
      const note = (error: unknown): undefined => {
        this.#options.log.debug(
          { endpoint: one, error: messageOf(error) },
          "a connection to a backend has failed",
        );
      };
      const far = near.destroyed ? undefined : await this.#open(tunnel, one).catch(note);
      if (!far) continue;
      await pipeline(near, far, near).catch(note);
      return;
    }
    near.destroy();
  }

  async #open(tunnel: Tunnel, endpoint: string): Promise<Socket> {
    const checkServerIdentity = (_host: string, { raw }: PeerCertificate): Error | undefined =>
      tunnel.names.some((name) => hasName(new X509Certificate(raw), name))
        ? undefined
        : new Error("its certificate has none of the policy's subjectAltNames");
    const far = connect({
      socket: await dial(this.#options.link, parseEndpoint(endpoint)),
      servername: tunnel.hostname,
      secureContext: contextOf(tunnel),
      ALPNProtocols: tunnel.isH2 ? ["h2"] : undefined,
      checkServerIdentity,
    }).on("error", () => undefined);
    await once(far, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_TIMEOUT_MS) }).catch(
      (error: unknown) => {
        far.destroy();
        throw error;
      },
    );
    return far;
  }
}
