// Reads what an explanation needs of Kubernetes' own kinds, and of Services. The caller may be allowed none of it.

import { Namespace } from "../../api/builtin.ts";
import { podNamespaceOf } from "../../api/membership.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { type Kind, type ObjectRef, parseKey } from "../../api/object.ts";
import { ServiceRouting } from "../../api/service-routing.ts";
import { Pod, Service } from "../../api/workloads.ts";
import { unique } from "../../util/collections.ts";
import { originOf } from "../names.ts";
import type { ClusterReader } from "../reader.ts";
import { accessOf } from "./cluster-link.ts";
import { interfaceOf } from "./parties.ts";
import type { Question } from "./question.ts";
import type { World } from "./world.ts";

/** A shared Network's Services are in several namespaces. */
export async function readServices(world: World, reader: ClusterReader, networkKey: string): Promise<void> {
  const { snapshot } = world;
  const { namespace: owner = "" } = parseKey(networkKey);
  const isShared = world.network(networkKey)?.spec.sharedWith !== undefined;
  if (
    isShared &&
    (await reader.readIfAllowed([ServiceRouting], { fieldSelector: `spec.network=${networkKey}` }, snapshot))
  )
    return;

  const guests = world.membersOf(NetworkInterface, networkKey).flatMap((nic) => podNamespaceOf(nic) ?? []);
  const unread = await Promise.all(
    unique([owner, ...guests]).map(async (namespace) =>
      (await reader.readIfAllowed([ServiceRouting], namespace, snapshot)) ? [] : namespace,
    ),
  );
  world.hiddenServices.set(networkKey, unread.flat());
}

export async function readWorkloads(
  world: World,
  reader: ClusterReader,
  { from, to }: Question,
): Promise<void> {
  const get = async (kind: Kind, { namespace, name }: ObjectRef): Promise<void> => {
    const found = await reader.getIfAllowed(kind, name, namespace);
    if (found) world.snapshot.put(kind, found);
    if (found === false) world.hidden.add(kind);
  };
  const getPod = (ref: ObjectRef): Promise<unknown> =>
    Promise.all([get(Pod, ref), get(Namespace, { name: ref.namespace ?? "" })]);

  if ("name" in to && to.kind === "pod" && !interfaceOf(world, to)) await getPod(to);
  if ("name" in to && to.kind === "svc")
    await Promise.all([
      get(Service, to),
      reader.readIfAllowed([ServiceRouting], to.namespace, world.snapshot),
    ]);
  if ("address" in from) return;

  const nic = interfaceOf(world, from);
  const pod = from.kind === "pod" ? from : nic && originOf(nic);
  if (!pod) return;
  await getPod(pod);
  await Promise.all(accessOf(world, pod).services.map((key) => get(Service, parseKey(key))));
}
