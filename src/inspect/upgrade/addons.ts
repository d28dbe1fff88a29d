import { allowsClusterAccess, CLUSTER_ACCESS } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { CalicoConfig } from "../../api/calico-config.ts";
import { keyNear, keyOf } from "../../api/object.ts";
import { Package } from "../../api/package.ts";
import { Runtime } from "../../api/runtime.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Change, detailed, those } from "./change.ts";

function hasPackages(objects: Snapshot, runtime: Runtime): boolean {
  return objects.all(Package).some((one) => keyNear(one, one.spec.runtimeRef.name) === keyOf(runtime));
}

export const ADDONS: readonly Change[] = [
  {
    id: "functions-image",
    when: "before",
    effect: "A Runtime's Pods are replaced, and get a flag that earlier images do not know.",
    action: "Build the Functions image from this version.",
    find: (objects) => those(objects.all(Runtime), () => true),
  },
  {
    id: "private-fetch",
    when: "before",
    effect: "Without a Network, a Function's fetch now reaches only public addresses.",
    action: "If its Functions call private addresses, give the Runtime a networkRef.",
    find: (objects) => those(objects.all(Runtime), ({ spec }) => !spec.networkRef),
  },
  {
    id: "registry-in-network",
    when: "before",
    effect: "In a Network, npm no longer uses the Pod's link to the cluster.",
    action: "Make the registry reachable in that Network, in a peered Network, or through NAT.",
    find: (objects) =>
      those(objects.all(Runtime), (one) => one.spec.networkRef !== undefined && hasPackages(objects, one)),
  },
  {
    id: "private-registry",
    when: "before",
    effect: "Without a Network, npm now reaches a private address only if the namespace allows it.",
    action: `If the registry's address is private, label the namespace with ${CLUSTER_ACCESS}=allowed.`,
    find: (objects) =>
      detailed(
        objects.all(Runtime),
        ({ metadata: { namespace: name = "" }, spec: { registry, networkRef } }) =>
          registry && !networkRef && !allowsClusterAccess(objects.get(Namespace, { name })) ? [registry] : [],
      ),
  },
  {
    id: "calico-values",
    when: "before",
    effect: "Its values change: IPv6 pools use VXLAN, and the MTU is lower.",
    action: "Expect whatever applies its Secret to roll Calico out again.",
    find: (objects) => those(objects.all(CalicoConfig), ({ spec }) => spec.networkRef !== undefined),
  },
];
