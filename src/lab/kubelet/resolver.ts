import { unique } from "../../util/collections.ts";
import type { LabPod } from "./spec.ts";

type Settings = Pick<LabPod["spec"], "dnsPolicy" | "dnsConfig" | "hostNetwork">;

const DOMAIN = "cluster.local";

/** A Pod's resolv.conf, as a kubelet writes it on a node that has no resolver of its own. */
export function resolvConf(namespace: string, spec: Settings, clusterDns: string): string {
  const base = baseOf(namespace, spec, clusterDns);
  const { nameservers = [], searches = [], options = [] } = spec.dnsConfig ?? {};
  const byName = new Map([...base.options, ...options].map(({ name, value }) => [name, value]));
  const lines = [
    ["search", ...unique([...base.searches, ...searches])],
    ...unique([...base.nameservers, ...nameservers]).map((address) => ["nameserver", address]),
    ["options", ...[...byName].map(([name, value]) => (value ? `${name}:${value}` : name))],
  ];
  return lines.map((words) => (words.length > 1 ? `${words.join(" ")}\n` : "")).join("");
}

function baseOf(
  namespace: string,
  { dnsPolicy, hostNetwork }: Settings,
  clusterDns: string,
): NonNullable<Settings["dnsConfig"]> {
  if (dnsPolicy === "None") return { nameservers: [], searches: [], options: [] };
  if (dnsPolicy === "Default" || (dnsPolicy === "ClusterFirst" && hostNetwork))
    return { nameservers: ["127.0.0.1"], searches: ["."], options: [] };
  return {
    nameservers: [clusterDns],
    searches: [`${namespace}.svc.${DOMAIN}`, `svc.${DOMAIN}`, DOMAIN],
    options: [{ name: "ndots", value: "5" }],
  };
}
