// The objects that the steps' values stand for.

import { AuthPolicy } from "../../../src/api/auth-policy.ts";
import { Namespace } from "../../../src/api/builtin.ts";
import { ClusterNetworkPolicy } from "../../../src/api/cluster-network-policy.ts";
import { EndpointService } from "../../../src/api/endpoint-service.ts";
import { Gateway, GatewayClass, HTTPRoute } from "../../../src/api/gateway-api.ts";
import { IP } from "../../../src/api/ip.ts";
import { KubernetesPolicy } from "../../../src/api/kubernetes-policy.ts";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { NATGateway } from "../../../src/api/nat-gateway.ts";
import { Network } from "../../../src/api/network.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { PrivateEndpoint } from "../../../src/api/private-endpoint.ts";
import { RateLimitPolicy } from "../../../src/api/rate-limit-policy.ts";
import { BALANCER_CLASS, Pod, Service } from "../../../src/api/workloads.ts";
import { CONTROLLER_NAME } from "../../../src/gateway/names.ts";
import { ENFORCED } from "../../../src/network/guardrails/controller.ts";
import { encoded, http, perMinute, prefix, rule } from "../../support/gateway/objects.ts";
import { named, onPort, podsOf } from "../../support/guardrails.ts";
import { inProd } from "../../support/objects.ts";
import { annotated, Secret } from "../../support/workloads.ts";
import {
  API_KEY,
  CLUSTER_IPS,
  ENDPOINT_ADDRESS,
  GATEWAY_ADDRESS,
  NAT_ADDRESSES,
  PORTS,
  PREFIXES,
  PROXY,
  RIVALS,
  SERVICE_ADDRESSES,
  TENANTS,
} from "./estate.ts";

const KEYS = { keys: "front" };
const labelled = (app) => ({ matchLabels: { app } });

/** With the fields that the operator's cache leaves out. */
export const whole = (kind) => ({ ...kind, transform: undefined });

const manifest = (kind, namespace, name, spec, metadata) => ({
  kind: whole(kind),
  metadata: { namespace, name, ...metadata },
  spec,
});

/** What no step changes. */
export const FIXTURES = [
  ...TENANTS.flatMap((tenant) => [
    manifest(Namespace, undefined, tenant, undefined, { labels: annotated({ network: "prod" }) }),
    manifest(Network, tenant, "prod", { prefixes: [PREFIXES[tenant]] }),
  ]),
  ...RIVALS.flatMap((tenant) => [
    manifest(IP, tenant, "service", { ip: SERVICE_ADDRESSES[tenant] }),
    manifest(IP, tenant, "out", { ip: NAT_ADDRESSES[tenant] }),
    manifest(NATGateway, tenant, "out", { ...inProd, ips: [{ name: "a", ipRef: { name: "out" } }] }),
  ]),
  manifest(IP, "red", "front", { ip: GATEWAY_ADDRESS }),
  { ...manifest(Secret, "red", "key", undefined, { labels: KEYS }), data: encoded({ api_key: API_KEY }) },
  manifest(GatewayClass, undefined, "netloom", { controllerName: CONTROLLER_NAME }),
  manifest(Gateway, "red", "front", {
    gatewayClassName: "netloom",
    infrastructure: { annotations: annotated({ ips: PROXY.address }) },
    addresses: [{ type: "IPAddress", value: GATEWAY_ADDRESS }],
    listeners: [http("http", 80)],
  }),
];

/** A field that is undefined is taken out of the object. */
function sides({ direction, rules }, render) {
  const list = (peers) => (rules.length > 0 ? rules.map((one) => render(one, peers)) : undefined);
  return {
    ingress: direction === "Ingress" ? list("from") : undefined,
    egress: direction === "Egress" ? list("to") : undefined,
  };
}

const policyRule = ({ action, peer, port }, peers) => ({
  action,
  [peers]: peer && [
    peer.cidr ? { ipBlock: peer } : { objectSelector: { kind: "NetworkInterface", ...labelled(peer.app) } },
  ],
  ports: port && [port],
});

function kubernetesRule({ peer, port }, peers) {
  const pods = peer.app ? { podSelector: labelled(peer.app) } : { namespaceSelector: named(peer.namespace) };
  return { [peers]: [peer.cidr ? { ipBlock: peer } : pods], ports: port && [port] };
}

const guardrailRule = ({ action, peer, port }, peers) => ({
  action,
  [peers]: [peer.cidr ? { networks: [peer.cidr] } : { namespaces: named(peer.namespace) }],
  protocols: port && onPort(port.protocol.toLowerCase(), port.port),
});

/** By the middle of a key: the kind, its spec, and the condition that says that it is in force. */
const FORMS = {
  policy: {
    kind: NetworkPolicy,
    condition: "Ready",
    spec: (value) => ({
      ...inProd,
      priority: value.priority,
      networkInterfaceSelector: labelled(value.app),
      policyTypes: [value.direction],
      ...sides(value, policyRule),
    }),
  },
  kubernetes: {
    kind: KubernetesPolicy,
    spec: (value) => ({
      podSelector: labelled(value.app),
      policyTypes: [value.direction],
      ...sides(value, kubernetesRule),
    }),
  },
  guardrail: {
    kind: ClusterNetworkPolicy,
    condition: ENFORCED,
    spec: ({ tier, priority, namespace, app, ...value }) => ({
      tier,
      priority,
      subject: app ? podsOf(namespace, app) : { namespaces: named(namespace) },
      ...sides(value, guardrailRule),
    }),
  },
  service: {
    kind: Service,
    spec: ({ app }, tenant) => ({
      type: "LoadBalancer",
      loadBalancerClass: BALANCER_CLASS,
      allocateLoadBalancerNodePorts: false,
      loadBalancerIP: SERVICE_ADDRESSES[tenant],
      clusterIP: CLUSTER_IPS[tenant],
      selector: { app },
      ports: PORTS.map((port) => ({ name: port.protocol.toLowerCase(), ...port })),
    }),
  },
  balancer: {
    kind: LoadBalancer,
    condition: "Ready",
    spec: ({ app }) => ({
      ...inProd,
      type: "Internal",
      ips: [{ name: "a" }],
      ports: PORTS,
      networkInterfaceSelector: labelled(app),
    }),
  },
  offer: {
    kind: EndpointService,
    condition: "Ready",
    spec: ({ consumers }) => ({
      loadBalancerRef: { name: "balancer" },
      consumers: consumers.map((namespace) => ({ namespace })),
    }),
  },
  endpoint: {
    kind: PrivateEndpoint,
    condition: "Ready",
    spec: () => ({ ...inProd, serviceRef: { namespace: "green", name: "offer" }, ip: ENDPOINT_ADDRESS }),
  },
  // Blue's names red's Gateway too, which does not admit it.
  route: {
    kind: HTTPRoute,
    spec: ({ path }) => ({
      parentRefs: [{ namespace: "red", name: "front" }],
      rules: [rule("service", prefix(path))],
    }),
  },
  auth: {
    kind: AuthPolicy,
    condition: "Ready",
    spec: ({ target }) => ({
      targetRef: { kind: target, name: target === "Gateway" ? "front" : "route" },
      apiKeys: { selector: { matchLabels: KEYS } },
    }),
  },
  // No probe comes near the limit, but each edit reloads the proxy.
  limit: {
    kind: RateLimitPolicy,
    spec: () => ({ targetRef: { kind: "Gateway", name: "front" }, limits: perMinute(100_000) }),
  },
};

/** Without a spec, the object is to be deleted. */
export function manifestOf(key, value) {
  const [tenant, form, number] = key.split("/");
  if (form === "peering") {
    const peerings = value ? [{ name: "peer", networkRef: { namespace: value, name: "prod" } }] : undefined;
    return manifest(Network, tenant, "prod", { peerings });
  }
  const { kind, condition, spec } = FORMS[form];
  const name = number ? `${form}-${number}` : form;
  const namespace = kind.namespaced ? tenant : undefined;
  return { ...manifest(kind, namespace, name, value ? spec(value, tenant) : undefined), condition };
}

export function workloadManifest({ tenant, address, isPod }, name, node, app) {
  const labels = { app };
  if (!isPod)
    return manifest(
      NetworkInterface,
      tenant,
      name,
      node && { ...inProd, ips: [address], nodeRef: { name: node } },
      { labels },
    );
  // The prober opens its sockets in the Pod's network namespace.
  const containers = [{ name: "main", image: "none", command: ["sleep", "inf"] }];
  const spec = node && { nodeName: node, terminationGracePeriodSeconds: 1, containers };
  return manifest(Pod, tenant, name, spec, { labels, annotations: annotated({ ips: address }) });
}
