import type { z } from "zod";
import type { AddressRequest } from "../api/address-request.ts";
import { GUEST, INTERNAL, IPS, NETWORK, POD_NAMESPACE, POOL, PUBLIC_IP, SUBNET } from "../api/annotations.ts";
import type { LoadBalancer } from "../api/load-balancer.ts";
import type { Network } from "../api/network.ts";
import type { Draft, WithSpec } from "../api/object.ts";
import { MAX_BALANCER_PORTS } from "../api/ports.ts";
import { unicastAddress } from "../api/schema/addresses.ts";
import { BALANCER_CLASS, type Service } from "../api/workloads.ts";
import { derivedName } from "../controller/children.ts";
import { type ConditionResult, stalled, waiting } from "../controller/condition-result.ts";
import { sourceRangesOf } from "../network/load-balancer/service.ts";
import { type Family, familyOfText } from "../util/ip/address.ts";
import { listSome } from "../util/text.ts";
import { readAnnotations, serviceAnnotations, wrongAnnotation } from "./annotations.ts";
import { whyNotOffered } from "./offer.ts";

type Annotations = z.output<typeof serviceAnnotations>;
type Spec = LoadBalancer["spec"];
/** All of a balancer that its addresses depend on. */
type Addressing = Pick<Spec, "type" | "networkRef" | "subnet" | "ips">;

export interface ServicePlan {
  balancer?: Draft<LoadBalancer>;
  problems: ConditionResult[];
}

export interface Dependencies {
  networksOfPods(): string[];
  network(name: string): WithSpec<Network> | undefined;
  /** The namespace that owns the Network of that name, unless that is the Service's own. */
  ownerOf(name: string): string | undefined;
  /** Why that owner does not allow such a balancer. */
  whyRefused(type: Spec["type"]): ConditionResult | undefined;
}

/** A chart rarely sets a class, and none can be added later. So a labelled namespace's Services need none. */
export function isOurs({ spec }: Service, isLabelled: boolean): boolean {
  return (
    spec.type === "LoadBalancer" &&
    (spec.loadBalancerClass ?? (isLabelled && BALANCER_CLASS)) === BALANCER_CLASS
  );
}

/** The balancer for a Service. While its annotations are wrong, the present one keeps its addresses. */
export function planService(
  service: Service,
  present: LoadBalancer | undefined,
  around: Dependencies,
): ServicePlan {
  const { values, problems } = readAnnotations(serviceAnnotations, service);
  const networks = values?.[NETWORK] ?? present?.spec.networkRef.name;
  const asked =
    values && addressingOf(service, values, networks ? [networks] : around.networksOfPods(), around);
  const wanted =
    present && asked && !("reason" in asked) ? (slipIn(asked, present.spec, around) ?? asked) : asked;
  const addressing = wanted && !("reason" in wanted) ? wanted : present?.spec;
  const { ports, unsupported } = portsOf(service);
  const all = [...problems, ...(wanted && "reason" in wanted ? [wanted] : []), ...unsupported];
  if (!addressing || (ports.length === 0 && !present)) return { problems: all };

  const { type, networkRef, subnet, ips } = addressing;
  const { namespace = "", name } = service.metadata;
  const owner = around.ownerOf(networkRef.name);
  // These cannot be changed, so another value is another balancer.
  const salt = ["service", type, networkRef.name, subnet ?? ""];
  const metadata = owner
    ? {
        namespace: owner,
        name: derivedName([namespace, name], ...salt),
        labels: { [GUEST]: "true", [POD_NAMESPACE]: namespace },
      }
    : { name: derivedName([name], ...salt) };
  const serviceRef = owner ? { namespace, name } : { name };
  const served = ports.length > 0 ? ports : (present?.spec.ports ?? []);
  return {
    balancer: {
      metadata,
      spec: { type, networkRef, subnet, ips, ports: served, serviceRef, ...admissionOf(service, present) },
    },
    problems: all,
  };
}

/** Ranges that cannot be read take every backend away, and the present ones stay until then. */
function admissionOf(
  service: Service,
  present: LoadBalancer | undefined,
): Pick<Spec, "sourceRanges" | "sessionAffinity" | "sessionAffinityConfig"> {
  const { sessionAffinity, sessionAffinityConfig } = service.spec;
  const ranges = sourceRangesOf(service);
  return {
    sourceRanges: ranges && "reason" in ranges ? present?.spec.sourceRanges : ranges,
    ...(sessionAffinity === "ClientIP" && { sessionAffinity, sessionAffinityConfig }),
  };
}

function slipIn(
  { type, networkRef, subnet, ips }: Addressing,
  present: Addressing,
  around: Dependencies,
): ConditionResult | undefined {
  const pinnedOf = (requests: Spec["ips"]): string[] => requests.flatMap(({ ip }) => ip ?? []);
  const pinned = type === "Internal" ? pinnedOf(ips).filter((ip) => !pinnedOf(present.ips).includes(ip)) : [];
  const isEdited =
    networkRef.name !== present.networkRef.name || subnet !== present.subnet || pinned.length > 0;
  return isEdited ? whyNotOffered(around.network(networkRef.name), subnet, pinned) : undefined;
}

function addressingOf(
  { spec }: Service,
  requested: Annotations,
  networks: readonly string[],
  around: Dependencies,
): Addressing | ConditionResult {
  const { [INTERNAL]: isInternal, [SUBNET]: subnet } = requested;
  const sources = ([PUBLIC_IP, POOL, IPS] as const).filter((key) => requested[key] !== undefined);
  const [first, second] = sources;
  if (first && second) return wrongAnnotation(second, `cannot be used with ${first}`);
  if (first && spec.loadBalancerIP) return wrongAnnotation(first, "cannot be used with spec.loadBalancerIP");
  if (first && first !== IPS && isInternal) return wrongAnnotation(first, `cannot be used with ${INTERNAL}`);
  if (subnet && !isInternal) return wrongAnnotation(SUBNET, `needs ${INTERNAL}: "true"`);
  if (spec.loadBalancerIP && !unicastAddress.safeParse(spec.loadBalancerIP).success)
    return stalled("InvalidAddress", "spec.loadBalancerIP is not a unicast address");

  const [name] = networks;
  if (name === undefined)
    return waiting("NoNetwork", `no Pod of it is in a Network yet; annotation ${NETWORK} can name one`);
  if (networks.length > 1)
    return wrongAnnotation(NETWORK, `must choose among its Pods' Networks: ${listSome(networks)}`);
  const type = isInternal ? "Internal" : "Public";
  const choice = first ? `annotation ${first}` : spec.loadBalancerIP && "spec.loadBalancerIP";
  const refusal = around.ownerOf(name) && (around.whyRefused(type) ?? whyNoChoice(type, choice));
  if (refusal) return refusal;

  const pinned = requested[IPS] ?? (spec.loadBalancerIP ? [spec.loadBalancerIP] : undefined);
  const ips =
    pinned?.map((ip) => ({ name: requestName(familyOfText(ip)), ip })) ?? requestsFor(spec, requested);
  return { type, networkRef: { name }, subnet, ips };
}

/** A guest would be choosing among the owner's IPs and pools. */
function whyNoChoice(type: Spec["type"], choice: string | undefined): ConditionResult | undefined {
  return type === "Public" && choice
    ? stalled("Unsupported", `${choice}: a public address cannot be chosen in another namespace's Network`)
    : undefined;
}

/** The IPs that are named, or else a new address for each family of the Service. */
export function requestsFor(
  { ipFamilies = ["IPv4"] }: Service["spec"],
  { [PUBLIC_IP]: refs, [POOL]: pool }: Annotations,
): AddressRequest[] {
  const poolRef = pool === undefined ? undefined : { name: pool };
  return (
    refs?.map((ip, at) => ({ name: `ip-${at}`, ipRef: { name: ip } })) ??
    ipFamilies.map((ipFamily) => ({ name: requestName(ipFamily), ipFamily, poolRef }))
  );
}

const requestName = (family: Family): string => (family === "IPv4" ? "v4" : "v6");

export function portsOf({ spec }: Pick<Service, "spec">): {
  ports: Spec["ports"];
  unsupported: ConditionResult[];
} {
  const all = spec.ports ?? [];
  const ports = all
    .flatMap(({ protocol, port }): Spec["ports"] =>
      protocol === "TCP" || protocol === "UDP" ? [{ protocol, port }] : [],
    )
    .slice(0, MAX_BALANCER_PORTS);
  const note = `only its first ${MAX_BALANCER_PORTS} TCP and UDP ports are served, and no SCTP`;
  return { ports, unsupported: ports.length < all.length ? [stalled("Unsupported", note)] : [] };
}
