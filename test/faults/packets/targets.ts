import {
  CLUSTER_IPS,
  ENDPOINT_ADDRESS,
  GATEWAY_ADDRESS,
  OUTSIDE,
  PATHS,
  PORTS,
  SERVICE_ADDRESSES,
  WORKLOADS,
} from "./estate.ts";

const onEachPort = (from, host, more) => PORTS.map((port) => ({ from: from.id, host, ...port, ...more }));

const HOSTS = new Set([
  ...WORKLOADS.map(({ address }) => address),
  ...Object.values(CLUSTER_IPS),
  ENDPOINT_ADDRESS,
  OUTSIDE.address,
]);

const FIXED = [
  ...WORKLOADS.flatMap((from) =>
    [...HOSTS].filter((host) => host !== from.address).flatMap((host) => onEachPort(from, host)),
  ),
  ...Object.values(SERVICE_ADDRESSES).flatMap((host) => onEachPort(OUTSIDE, host)),
  ...PATHS.flatMap((path) =>
    [true, false].map((hasKey) => ({ from: OUTSIDE.id, host: GATEWAY_ADDRESS, ...PORTS[0], path, hasKey })),
  ),
];

/** Everyone calls every address of every tenant. `places` have the Pods' addresses in the cluster's own network. */
export function targetsAmong(places) {
  const pods = places.filter(({ podIP }) => podIP);
  const toPodIPs = pods.flatMap((from) =>
    pods
      .filter(({ id }) => id !== from.id)
      .map(({ id, podIP }) => ({ from: from.id, host: podIP, ...PORTS[1], podIPOf: id })),
  );
  return [...FIXED, ...toPodIPs];
}
