// Who lives in the lab. Red and blue have the same addresses, and green serves both.

import { OUTSIDE_HOST } from "../../../src/lab/fabric.ts";

export const NODES = ["node-1", "node-2", "node-3"];
export const RIVALS = ["red", "blue"];
export const TENANTS = [...RIVALS, "green"];
export const APPS = ["web", "db"];
export const PORTS = [
  { protocol: "TCP", port: 80 },
  { protocol: "UDP", port: 81 },
];

export const PREFIXES = { red: "10.0.0.0/16", blue: "10.0.0.0/16", green: "10.1.0.0/16" };
export const NAT_ADDRESSES = { red: "203.0.113.11", blue: "203.0.113.12" };
export const SERVICE_ADDRESSES = { red: "203.0.113.21", blue: "203.0.113.22" };
export const CLUSTER_IPS = { red: "10.96.0.21", blue: "10.96.0.22" };
export const GATEWAY_ADDRESS = "203.0.113.30";
export const ENDPOINT_ADDRESS = "10.0.200.50";
export const API_KEY = "sesame";
export const PATHS = ["/a", "/b"];

const workload = (tenant, name, address, home, isPod) => ({
  id: `${tenant}/${name}`,
  tenant,
  name,
  address,
  home,
  isPod,
});

/** A Pod that is replaced has a new name, and the same address. */
export const WORKLOADS = [
  workload("red", "a", "10.0.200.1", "node-1", true),
  workload("red", "b", "10.0.200.2", "node-2", true),
  workload("red", "c", "10.0.200.9", "node-1", false),
  workload("blue", "a", "10.0.200.1", "node-2", true),
  workload("blue", "b", "10.0.200.2", "node-3", true),
  workload("blue", "c", "10.0.200.9", "node-1", false),
  workload("green", "a", "10.1.200.1", "node-3", true),
  workload("green", "c", "10.1.200.9", "node-2", false),
];

export const OUTSIDE = { id: "outside", address: OUTSIDE_HOST.IPv4 };
export const partyOf = (id) => [...WORKLOADS, OUTSIDE].find((one) => one.id === id);

/** The proxy of red's Gateway. It keeps its address when it is replaced. */
export const PROXY = { id: "red/proxy", tenant: "red", address: "10.0.0.1", isPod: true };
