// Which names of cluster DNS a Pod may learn.

import type { Answer, Packet } from "dns-packet";

export interface Visibility {
  namespaces: readonly string[];
  /** Single Services of other namespaces, as namespace/name. */
  services: readonly string[];
}

/** Where multi-cluster Services have their names. */
const CLUSTER_SET = "clusterset.local";

const fold = (name: string): string => name.toLowerCase().replace(/\.$/, "");

/** The cluster's zone that a name is in, if any. */
export function zoneOf(name: string, domain: string): string | undefined {
  return [domain, CLUSTER_SET].find((zone) => fold(name).endsWith(`.${zone}`));
}

/** True for every name outside the cluster's zones. Inside them a name ends in `SERVICE.NAMESPACE.svc` or `NAMESPACE.pod`. */
export function isVisible(name: string, domain: string, { namespaces, services }: Visibility): boolean {
  const zone = zoneOf(name, domain);
  if (zone === undefined) return true;
  const [type, namespace, service] = fold(name)
    .slice(0, -zone.length - 1)
    .split(".")
    .toReversed();
  // CoreDNS reads `*` as any type.
  if (namespace === undefined || !["svc", "pod", "*", "any"].includes(type ?? "")) return true;
  return namespaces.includes(namespace) || (type === "svc" && services.includes(`${namespace}/${service}`));
}

/** Every name that a reply would disclose. An ExternalName Service or a reverse lookup can lead to any of them. */
export function namesIn({ answers = [], additionals = [] }: Packet): string[] {
  return [...answers, ...additionals].flatMap((record) => [record.name, ...targetsOf(record)]);
}

function targetsOf(record: Answer): string[] {
  if (record.type === "SRV") return [record.data.target];
  return record.type === "CNAME" || record.type === "PTR" ? [record.data] : [];
}

/** The cluster's domain, from the search list that a kubelet gives a Pod. */
export function domainIn(resolvConf: string): string | undefined {
  return /^search.*\ssvc\.(\S+?)\.?(\s|$)/m.exec(resolvConf)?.[1]?.toLowerCase();
}
