// What proxies offer listeners, and how a Gateway's room is shared with its ListenerSets.

import type { AnyRoute, FrontendTls, Gateway, GatewayListener } from "../../api/gateway-api.ts";
import { MAX_BALANCER_PORTS } from "../../api/ports.ts";
import { type ConditionResult, stalled } from "../../controller/condition-result.ts";
import { PEER_PORT } from "../wire.ts";
import { authoritiesAt, type CertificateReader, certificateAt } from "./certificates.ts";
import { BAD_CERTIFICATE, type ListenerOwner, type ListenerTerms, type Termination } from "./listeners.ts";

const MAX_LISTENERS = 512;
const MAX_CERTIFICATE_BYTES = 384 * 1024;
/** Of each limit, what one namespace other than the Gateway's may use. */
const GUEST_SHARE = 1 / 4;

const KINDS = new Map<string, AnyRoute["kind"][]>([
  ["HTTP", ["HTTPRoute", "GRPCRoute"]],
  ["HTTPS", ["HTTPRoute", "GRPCRoute"]],
  ["TLS", ["TLSRoute"]],
  ["TCP", ["TCPRoute"]],
  ["UDP", ["UDPRoute"]],
]);

class Room {
  readonly #total: number;
  readonly #host: string | undefined;
  readonly #byNamespace = new Map<string | undefined, number>();
  #used = 0;

  constructor(total: number, { metadata }: Gateway) {
    this.#total = total;
    this.#host = metadata.namespace;
  }

  /** Says whether there was that much. */
  take({ metadata: { namespace } }: ListenerOwner, amount = 1): boolean {
    const own = (this.#byNamespace.get(namespace) ?? 0) + amount;
    const share = namespace === this.#host ? 1 : GUEST_SHARE;
    if (this.#used + amount > this.#total || own > this.#total * share) return false;
    this.#used += amount;
    this.#byNamespace.set(namespace, own);
    return true;
  }
}

const atMost = (limit: string): string =>
  `a Gateway may have ${limit}, and another namespace a quarter of that; use another Gateway`;

export function proxyTerms(read: CertificateReader, gateway: Gateway): ListenerTerms {
  const listenerRoom = new Room(MAX_LISTENERS, gateway);
  const portRoom = new Room(MAX_BALANCER_PORTS, gateway);
  const certificateRoom = new Room(MAX_CERTIFICATE_BYTES, gateway);
  const ports = new Set<string>();
  return {
    kinds: KINDS,
    options: [],
    whyNoRoom({ port, protocol }, owner): ConditionResult | undefined {
      const place = `${port} ${protocol === "UDP"}`;
      if (port === PEER_PORT)
        return stalled("PortUnavailable", `the proxies share their counts on port ${port}; use another`);
      if (!listenerRoom.take(owner)) return stalled("TooManyListeners", atMost(`${MAX_LISTENERS} listeners`));
      if (!ports.has(place) && !portRoom.take(owner))
        return stalled("PortUnavailable", atMost(`${MAX_BALANCER_PORTS} ports`));
      ports.add(place);
      return undefined;
    },
    terminate(listener, owner): Termination {
      const found = { ...clientsOf(read, gateway, listener), ...certificatesOf(read, owner, listener) };
      if (found.problem) return { problem: found.problem, refusal: found.refusal };
      const bytes = [...(found.certificates ?? []), found.clients?.authorities].join("").length;
      if (certificateRoom.take(owner, bytes)) return found;
      return {
        problem: stalled(BAD_CERTIFICATE, atMost(`${MAX_CERTIFICATE_BYTES / 1024} KiB of certificates`)),
      };
    },
  };
}

function certificatesOf(
  read: CertificateReader,
  owner: ListenerOwner,
  { protocol, tls }: GatewayListener,
): Termination {
  const certificates: string[] = [];
  for (const reference of tls?.certificateRefs ?? []) {
    const found = certificateAt(read, owner, reference, BAD_CERTIFICATE);
    if (typeof found !== "string") return { problem: found };
    certificates.push(found);
  }
  return certificates.length > 0
    ? { certificates }
    : { problem: stalled(BAD_CERTIFICATE, `${protocol} needs tls.certificateRefs`) };
}

function validationOn({ spec }: Gateway, port: number): FrontendTls["validation"] {
  const { default: usual, perPort = [] } = spec.tls?.frontend ?? {};
  return (perPort.find((one) => one.port === port)?.tls ?? usual)?.validation;
}

export const admitsAnyClient = (validation: FrontendTls["validation"]): boolean =>
  validation?.mode === "AllowInsecureFallback";

function clientsOf(read: CertificateReader, gateway: Gateway, { port }: GatewayListener): Termination {
  const validation = validationOn(gateway, port);
  if (!validation) return {};
  const { pem, problem } = authoritiesAt(
    read,
    gateway,
    validation.caCertificateRefs,
    "InvalidCACertificateKind",
  );
  if (pem !== "")
    return { clients: { authorities: pem, isOptional: admitsAnyClient(validation) }, unresolved: problem };
  const why = problem?.message ?? "caCertificateRefs is empty";
  const refusal = stalled("NoValidCACertificate", `no client's certificate can be checked: ${why}`);
  return { problem: problem ?? refusal, refusal };
}
