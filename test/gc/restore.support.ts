import { expect } from "vitest";
import { ClusterNetwork } from "../../src/api/cluster-network.ts";
import { recordedHoldings, shownHoldings, statusProblems } from "../support/invariants.ts";

export async function settled(world) {
  await expect.poll(async () => statusProblems(await world.settle())).toEqual([]);
  return world.settle();
}

export const values = (snapshot) => {
  const sorted = (holdings) =>
    holdings.map(({ space, first, last, holder }) => `${space} ${holder} ${first}-${last}`).sort();
  return { shown: sorted(shownHoldings(snapshot)), recorded: sorted(recordedHoldings(snapshot)) };
};

/** What a backup tool keeps: no UID, status or owner references. */
export function backUp(snapshot) {
  return [...snapshot]
    .filter(([kind]) => kind !== ClusterNetwork)
    .flatMap(([kind, objects]) =>
      objects.map(
        ({ metadata: { name, namespace, labels, annotations, finalizers, ownerReferences }, spec }) => ({
          kind,
          isChild: ownerReferences !== undefined,
          draft: { metadata: { name, namespace, labels, annotations, finalizers }, spec },
        }),
      ),
    );
}

export async function restore(world, entries, afterEach = async () => {}) {
  for (const { kind, draft, isChild } of entries) {
    // The operator may have made a child again before its turn came.
    await world.client
      .create(kind, draft)
      .catch((error) => expect([isChild, error.code]).toEqual([true, 409]));
    await afterEach();
  }
}
