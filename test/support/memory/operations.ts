// Random requests for the contract test. They follow from the seed and from the answers, so equal servers get equal requests.

import { Lease } from "../../../src/api/builtin.ts";
import { LoadBalancer } from "../../../src/api/load-balancer.ts";
import { NetworkID } from "../../../src/api/network-id.ts";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { objectPath } from "../../../src/kube/client.ts";
import { inProd } from "../objects.ts";

const claimRef = { group: "netloom.dev", resource: "networks", namespace: "a", name: "b", uid: "c" };
const unknown = (dice) => ({ unknown: dice.maybe(30, { field: 1 }) });

/** For each kind, valid specs and statuses. Nulls, unknown fields and missing defaults are the server's to mend. */
export const SUBJECTS = [
  {
    kind: NetworkInterface,
    fields: ["spec.nodeRef.name=n1", "spec.nodeRef.name!=n1", "spec.nodeRef.name=", "spec.subnet=a"],
    spec: (dice) => ({
      ...inProd,
      nodeRef: dice.pick({ name: "n1" }, { name: "n2" }, null),
      ...unknown(dice),
    }),
    status: (dice) => ({
      observedGeneration: dice.below(2),
      ips: dice.pick(["10.0.0.1"], [], null),
      ...unknown(dice),
    }),
  },
  {
    kind: LoadBalancer,
    spec: (dice) => ({
      ...inProd,
      type: "Public",
      ports: [{ port: dice.pick(80, 443), protocol: dice.pick("UDP", null, undefined), ...unknown(dice) }],
      networkInterfaceSelector: { matchLabels: dice.pick({ a: "1" }, { b: "2" }, {}) },
    }),
    status: (dice) => ({ observedGeneration: dice.below(2) }),
  },
  {
    kind: NetworkID,
    spec: (dice) => ({ claimRef: { ...claimRef, uid: dice.pick("c", "d") }, ...unknown(dice) }),
  },
  { kind: Lease, spec: (dice) => ({ holderIdentity: dice.pick("a", "b") }) },
];

const NAMES = ["901", "902", "903", "904"];
const LABEL_SELECTORS = ["app=a", "app!=a", "app", "!app", "app in (a,b),tier", "app notin (b)"];

export const selectorsOf = ({ fields = [] }) => [
  {},
  ...LABEL_SELECTORS.map((labelSelector) => ({ labelSelector })),
  ...["metadata.name=901", ...fields].map((fieldSelector) => ({ fieldSelector })),
];

const metadataOf = (dice) => ({
  labels: dice.pick({ app: "a" }, { app: "b", tier: "x" }, {}, undefined),
  finalizers: dice.pick(["example.com/a"], ["example.com/a", "example.com/b"], [], [], undefined),
});

/** The next request as `[description, send]`. `seen` has the versions of each object so far, from which stale ones are drawn. */
export function randomOperation(world, subject, dice, seen) {
  const { client } = world;
  const { kind, spec, status } = subject;
  const name = dice.pick(...NAMES);
  const ref = world.ref(kind, name);
  const versions = seen.filter(({ metadata }) => metadata.name === name);
  const old = dice.percent(75) ? versions.at(-1) : dice.pick(...versions);
  const draft = { metadata: { ...ref, ...metadataOf(dice) }, spec: spec(dice), status: status?.(dice) };
  // With an equal status, the real server may still rewrite managedFields, which the other does not have.
  const newStatus = { ...draft.status, observedGeneration: seen.length + 2 };
  const edited = (metadata) => ({
    ...old,
    ...draft,
    metadata: { ...old.metadata, ...draft.metadata, ...metadata },
  });
  const deleteIf = (preconditions) =>
    client.transport.request({ method: "DELETE", path: objectPath(kind, ref), body: { preconditions } });

  const operations = {
    create: () => client.create(kind, draft),
    get: () => client.get(kind, ref),
    list: () =>
      client.list(
        { ...kind, pageSize: 2 },
        { namespace: ref.namespace, ...dice.pick(...selectorsOf(subject)) },
      ),
    edit: () => world.edit(kind, name, draft.spec),
    label: () => world.label(kind, name, { app: dice.pick("a", "b", null) }),
    release: () => client.patch(kind, ref, { metadata: { finalizers: null } }),
    ...(status && { patchStatus: () => world.patchStatus(kind, name, dice.pick(draft.status, null)) }),
    ...(old && {
      update: () => client.update(kind, edited()),
      updateNothing: () => client.update(kind, old),
      updateUnversioned: () => client.update(kind, edited({ resourceVersion: undefined })),
      patchVersion: () =>
        client.patch(kind, ref, {
          metadata: { resourceVersion: old.metadata.resourceVersion },
          spec: draft.spec,
        }),
      delete: () => client.delete(kind, old),
      deleteByUid: () => deleteIf({ uid: old.metadata.uid }).then(() => undefined),
    }),
    ...(old && status && { updateStatus: () => client.updateStatus(kind, old, newStatus) }),
  };
  const verb = dice.pick("create", ...Object.keys(operations));
  return [`${verb} ${name}`, operations[verb]];
}
