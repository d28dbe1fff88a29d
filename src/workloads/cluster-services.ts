// The cluster's own Services that are open to Pods in Networks.

import { annotationOf, CLUSTER_SERVICES } from "../api/annotations.ts";
import type { Namespace } from "../api/builtin.ts";
import { networkOfNamespace } from "../api/membership.ts";
import { refKey } from "../api/object.ts";
import { API_SERVICE } from "../api/workloads.ts";
import { unique } from "../util/collections.ts";

export const KUBE_DNS = "kube-system/kube-dns";
const API = refKey(API_SERVICE);
const MAX_LISTED = 32;

/** What the Pods of a labelled namespace may call, unless the administrator says otherwise. */
export const DEFAULT_CLUSTER_SERVICES = [KUBE_DNS, API];

export const SERVICE_KEY = /^[a-z\d-]{1,63}\/[a-z\d-]{1,63}$/;

export const isServiceKey = (text: string): boolean => SERVICE_KEY.test(text);

export const UNREADABLE_LIST = `the namespace's annotation ${CLUSTER_SERVICES} must list at most ${MAX_LISTED} Services as namespace/name, with commas between them`;

/**
 * The keys of the Services that a Pod may call, or nothing if its namespace's list cannot be read.
 * `apiAccess` is the Pod's own choice, if it has made one.
 */
export function clusterServicesOf(
  namespace: Namespace | undefined,
  ofLabelled: readonly string[],
  apiAccess?: boolean,
): string[] | undefined {
  const listed =
    (namespace && annotationOf(namespace, CLUSTER_SERVICES))?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (!listed.every(isServiceKey) || listed.length > MAX_LISTED) return undefined;
  const usual = namespace && networkOfNamespace(namespace) ? ofLabelled : [KUBE_DNS];
  return unique([...usual, ...listed, ...(apiAccess ? [API] : [])]).filter(
    (key) => key !== API || apiAccess !== false,
  );
}
