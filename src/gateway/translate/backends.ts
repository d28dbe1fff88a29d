import type { Namespace } from "../../api/builtin.ts";
import type { AnyRoute, ReferenceGrant } from "../../api/gateway-api.ts";
import type { HTTPBackendRef } from "../../api/http-route.ts";
import { LoadBalancer } from "../../api/load-balancer.ts";
import { portsOfImport, ServiceImport } from "../../api/multicluster.ts";
import { refKey, specOf } from "../../api/object.ts";
import { type NamedPort, Service } from "../../api/workloads.ts";
import { type ConditionResult, stalled, waiting } from "../../controller/condition-result.ts";
import type { Reader } from "../../kube/reader.ts";
import type { Destination } from "../model.ts";
import { targetOf, whyNotGranted } from "./grants.ts";

const SPEAKS_H2 = new Set(["kubernetes.io/h2c", "grpc"]);
const IN_THE_CLEAR = ["http", "kubernetes.io/ws", ...SPEAKS_H2];
const WITH_TLS = ["https", "kubernetes.io/wss"];

export interface Backend {
  /** Its name in the routing model and in metrics. */
  id: string;
  kind: "Service" | "LoadBalancer" | "ServiceImport";
  key: string;
  port: number;
  /** The name under which EndpointSlices list a Service's port. */
  portName?: string;
  isH2c?: boolean;
  isUdp?: boolean;
  /** What its port says that it speaks, in lower case. */
  appProtocol?: string;
  /** What a BackendTLSPolicy asks for, and the bundle that that names. */
  tls?: Destination["tls"];
  authorities?: string;
}

export type BackendReader = Reader<Service | LoadBalancer | ServiceImport | ReferenceGrant | Namespace>;

export function resolveBackend(
  read: BackendReader,
  route: AnyRoute,
  reference: HTTPBackendRef,
): Backend | ConditionResult {
  const target = targetOf(route, reference, Service.name);
  const kind = [Service, LoadBalancer, ServiceImport].find(
    ({ group, name }) => group === target.group && name === target.kind,
  );
  if (!kind) {
    const kinds = `a Service, a LoadBalancer of group ${LoadBalancer.group}, or a ServiceImport of group ${ServiceImport.group}`;
    return stalled("InvalidKind", `${target.kind} ${target.name} is no backend; use ${kinds}`);
  }
  const refusal = whyNotGranted(read, route, target);
  if (refusal) return refusal;

  const [key, port = 0] = [refKey(target), reference.port];
  const isUdp = route.kind === "UDPRoute" || undefined;
  const backend = { id: `${kind.name}/${key}:${port}${isUdp ? "u" : ""}`, kind: kind.name, key, port, isUdp };
  const find = { Service: ofService, LoadBalancer: ofBalancer, ServiceImport: ofImport }[kind.name];
  const found = find(read, backend);
  return "reason" in found ? found : spokenTo(route, found);
}

function spokenTo({ kind }: AnyRoute, backend: Backend): Backend | ConditionResult {
  if (kind !== "HTTPRoute" && kind !== "GRPCRoute") return { ...backend, appProtocol: undefined };
  const { appProtocol = "http" } = backend;
  const known = [...IN_THE_CLEAR, ...WITH_TLS];
  if (known.includes(appProtocol))
    return { ...backend, isH2c: kind === "GRPCRoute" || SPEAKS_H2.has(appProtocol) || undefined };
  return stalled(
    "UnsupportedProtocol",
    `${backend.kind} ${backend.key} speaks ${appProtocol}, and not one of ${known.join(", ")}`,
  );
}

export const needsTls = ({ appProtocol = "" }: Backend): boolean => WITH_TLS.includes(appProtocol);
export const protocolOf = ({ isUdp }: Backend): "TCP" | "UDP" => (isUdp ? "UDP" : "TCP");
const noPort = (backend: Backend): ConditionResult =>
  notFound(backend, `has no ${protocolOf(backend)} port ${backend.port}`);

function notFound({ kind, key }: Backend, why: string): ConditionResult {
  return waiting("BackendNotFound", `${kind} ${key} ${why}`);
}

function ofService(read: Reader<Service>, backend: Backend): Backend | ConditionResult {
  const spec = read.get(Service, backend.key, (service) => service.spec);
  if (!spec) return notFound(backend, "does not exist; create it");
  if (spec.type === "ExternalName") return notFound(backend, "is an ExternalName, which is in no Network");
  return onPort(backend, spec.ports ?? []);
}

function ofImport(read: Reader<ServiceImport>, backend: Backend): Backend | ConditionResult {
  if (backend.isUdp)
    return stalled("InvalidKind", "a ServiceImport is reached over TLS, so it cannot take UDP");
  const found = read.get(ServiceImport, backend.key, specOf);
  return found ? onPort(backend, portsOfImport(found)) : notFound(backend, "does not exist; create it");
}

function onPort(backend: Backend, ports: readonly NamedPort[]): Backend | ConditionResult {
  const port = ports.find((one) => one.port === backend.port && one.protocol === protocolOf(backend));
  if (!port) return noPort(backend);
  return { ...backend, portName: port.name ?? "", appProtocol: port.appProtocol?.toLowerCase() };
}

function ofBalancer(read: Reader<LoadBalancer>, backend: Backend): Backend | ConditionResult {
  const spec = read.get(LoadBalancer, backend.key, (balancer) => balancer.spec);
  if (!spec) return notFound(backend, "does not exist; create it");
  if (spec.type !== "Internal") return notFound(backend, "is not Internal");
  const hasPort = spec.ports.some(
    ({ protocol, port, endPort = port }) =>
      protocol === protocolOf(backend) && port <= backend.port && backend.port <= endPort,
  );
  return hasPort ? backend : noPort(backend);
}
