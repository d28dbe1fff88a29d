// A Pod's interface has a label for each named port, so that a selector can tell which number a name has there.

import type { Labels } from "../../api/object.ts";
import type { Pod } from "../../api/workloads.ts";

const PREFIX = "port.netloom.dev/";

export function portLabel(protocol: string, name: string): string {
  return `${PREFIX}${protocol.toLowerCase()}.${name}`;
}

export const isPortLabel = (key: string): boolean => key.startsWith(PREFIX);

/** As for a Service, the first container that has a name decides its number. */
export function portLabelsOf({ spec: { containers = [] } }: Pod): Labels {
  const named = containers
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ name, protocol = "TCP", containerPort }) =>
      name ? [[portLabel(protocol, name), String(containerPort)] as const] : [],
    );
  return Object.fromEntries(named.toReversed());
}
