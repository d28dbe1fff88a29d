// An address in a cloud has to be allocated there before the ledger can record it.

import type { IP } from "../../api/ip.ts";
import type { NetworkClass } from "../../api/network-class.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { getClass } from "../cloud/classes.ts";

export interface Order {
  namespace: string;
  name: string;
  pool: string;
  className: string;
  /** Exactly this address, from a pool that has prefixes. */
  ip?: string;
}

/** By the IP's key. An order counts against the quota as a claim does. */
export const orders = view<Order>("address orders");

/** A class that retains does so for all of its addresses. */
export function reclaimPolicyOf(
  read: Reader<NetworkClass>,
  ip: IP,
  className: string | undefined,
): IP["spec"]["reclaimPolicy"] {
  const isRetaining = className !== undefined && getClass(read, className)?.spec.reclaimPolicy === "Retain";
  return isRetaining ? "Retain" : ip.spec.reclaimPolicy;
}
