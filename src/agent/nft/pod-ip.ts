// Balancers, Gateways and peers call a Pod at its address in the Network, but its program may be bound to its podIP alone.

import type { ClusterSide } from "../pods/sandboxes.ts";
import { baseChain, POD_TABLES } from "./pod.ts";
import { dialectOf, quote } from "./syntax.ts";

/** True of any socket. Without one, the rule does not match. */
export const HAS_SOCKET = "socket transparent <= 1";

/** Hands a call that no socket takes to the podIP. The rules go into the table of the Pod's guard. */
export function fallBackToPodIP({ addresses, openPorts }: ClusterSide, networkLink: string): string[] {
  const [table] = POD_TABLES;
  const fromOthers = `iifname != ${quote(networkLink)} accept`;
  const translated = "meta l4proto udp ct state new ct status dnat";
  return [
    // After a service mesh's own redirect.
    ...baseChain(table, "to_pod_ip", "nat hook prerouting priority -90", [
      fromOthers,
      `${HAS_SOCKET} accept`,
      // These are meant for the cluster.
      ...openPorts.map((port) => `tcp dport ${port} accept`),
      ...addresses.map(
        ({ ip }) => `meta l4proto { tcp, udp } fib daddr type local dnat ${dialectOf(ip).ip} to ${ip}`,
      ),
    ]),
    // If the flow were remembered, a program that starts later would answer it from the wrong address.
    ...baseChain(table, "unheard", "filter hook input priority filter", [
      fromOthers,
      `${translated} ${HAS_SOCKET} accept`,
      `${translated} reject`,
    ]),
  ];
}
