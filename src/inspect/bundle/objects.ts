// Which objects a bundle has: Netloom's, and those of Kubernetes that concern them.

import { ANNOTATION_PREFIX } from "../../api/annotations.ts";
import { ClusterNode, Namespace } from "../../api/builtin.ts";
import { ClusterNetworkPolicy } from "../../api/cluster-network-policy.ts";
import * as gatewayApi from "../../api/gateway-api.ts";
import { KINDS } from "../../api/kinds.ts";
import { KubernetesPolicy } from "../../api/kubernetes-policy.ts";
import { networkOfNamespace } from "../../api/membership.ts";
import { ServiceExport, ServiceImport } from "../../api/multicluster.ts";
import type { KubeObject } from "../../api/object.ts";
import { BALANCER_CLASS, EndpointSlice, Pod, SERVICE_NAME_LABEL, Service } from "../../api/workloads.ts";
import { CONTROLLER_NAME, LATTICE_CONTROLLER } from "../../gateway/names.ts";
import type { Lister } from "./lister.ts";
import * as shapes from "./shapes.ts";

const { NETLOOM_SHAPES, PLAIN } = shapes;

const isMarked = ({ metadata: { labels, annotations } }: KubeObject): boolean =>
  Object.keys({ ...labels, ...annotations }).some((key) => key.startsWith(ANNOTATION_PREFIX));

export async function listObjects(lister: Lister, only: string | undefined): Promise<void> {
  /** The namespaces that have any of Netloom's objects, and those that are in a Network as a whole. */
  const [used, joined] = [new Set<string | undefined>(), new Set<string | undefined>()];
  const use = <T extends KubeObject>(object: T): T => {
    used.add(object.metadata.namespace);
    return object;
  };
  const ifUsed = <T extends KubeObject>(object: T): T | false =>
    used.has(object.metadata.namespace) && object;

  for (const kind of KINDS) await lister.list(kind, NETLOOM_SHAPES[kind.name] ?? PLAIN, use);
  await lister.list(ClusterNode, shapes.NODE);
  await lister.list(ClusterNetworkPolicy, PLAIN);
  await lister.list(Namespace, PLAIN, (namespace) => {
    const { name } = namespace.metadata;
    if (networkOfNamespace(namespace)) for (const names of [used, joined]) names.add(name);
    return (only === undefined ? used.has(name) : name === only) && namespace;
  });
  await lister.list(
    Pod,
    shapes.POD,
    (pod) => (isMarked(pod) || joined.has(pod.metadata.namespace)) && use(pod),
  );
  await lister.list(Service, PLAIN, (service) =>
    isMarked(service) || service.spec.loadBalancerClass === BALANCER_CLASS ? service : ifUsed(service),
  );
  await lister.list(EndpointSlice, shapes.ENDPOINT_SLICE, (slice) => {
    const { namespace, labels } = slice.metadata;
    return lister.has(Service.name, { namespace, name: labels?.[SERVICE_NAME_LABEL] ?? "" }) && slice;
  });
  await lister.list(KubernetesPolicy, PLAIN, ifUsed);
  await listGateways(lister);
  await lister.list(gatewayApi.ReferenceGrant, PLAIN, ifUsed);
  await lister.list(gatewayApi.BackendTLSPolicy, shapes.BACKEND_TLS, ifUsed);
  await lister.list(ServiceExport, shapes.EXPORT, ifUsed);
  await lister.list(ServiceImport, PLAIN, ifUsed);
}

async function listGateways(lister: Lister): Promise<void> {
  const { GatewayClass, Gateway, ListenerSet, HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute } =
    gatewayApi;
  const isTaken = (child: KubeObject, parent: gatewayApi.ObjectReference): boolean =>
    lister.has(parent.kind ?? Gateway.name, { namespace: child.metadata.namespace, ...parent });

  const knowsClasses = await lister.list(
    GatewayClass,
    PLAIN,
    (one) => [CONTROLLER_NAME, LATTICE_CONTROLLER].includes(one.spec.controllerName) && one,
  );
  // A tenant may not see the classes, or the Gateway that it shares, so it gets all that it can read.
  await lister.list(
    Gateway,
    shapes.GATEWAY,
    (one) => (!knowsClasses || lister.has(GatewayClass.name, { name: one.spec.gatewayClassName })) && one,
  );
  await lister.list(
    ListenerSet,
    shapes.GATEWAY,
    (one) => (!knowsClasses || isTaken(one, one.spec.parentRef)) && one,
  );
  for (const kind of [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute])
    await lister.list<gatewayApi.AnyRoute>(kind, shapes.ROUTE, (route) => {
      const { spec, status } = route;
      const isOurs =
        spec.parentRefs?.some((parent) => isTaken(route, parent)) ||
        status?.parents?.some(({ controllerName }) => controllerName.startsWith(ANNOTATION_PREFIX));
      return (!knowsClasses || isOurs === true) && route;
    });
}
