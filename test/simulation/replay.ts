// Sends the requests of a simulated run to a real API server, one at a time, and compares the answers.

import { Namespace } from "../../src/api/builtin.ts";
import { isTerminating } from "../../src/api/object.ts";
import { objectPath } from "../../src/kube/client.ts";
import { ApiError, isRace } from "../../src/kube/errors.ts";
import { loadAccess } from "../../src/kube/kubeconfig.ts";
import { Transport } from "../../src/kube/transport.ts";
import { Cluster } from "../../src/lab/cluster.ts";
import { by } from "../../src/util/collections.ts";
import { sameData } from "../../src/util/json.ts";
import { History } from "../faults/history.ts";
import { RESOURCES } from "../support/memory/resources.ts";

/** It has no garbage collector and no namespace controller, because the transcript has their writes. */
export class PassiveCluster extends Cluster {
  launch(name, ...rest) {
    return name === "kube-controller-manager" ? undefined : super.launch(name, ...rest);
  }
}

const kindNamed = (name) => RESOURCES.find(({ kind }) => kind.name === name).kind;
const BUILT_IN = ["Namespace default", "Namespace kube-system", "ServiceCIDR kubernetes"];
const MERGE = "application/merge-patch+json";
/** Discovery, access reviews, and what a new cluster has, differ on purpose. */
const COMPARED =
  /\/netloom\.dev\/\w+\/|\/namespaces\/default\/leases|\/events$|^\/api\/v1\/namespaces(\/[^/]+)?$/;

function isCompared({ request, kind }) {
  if (!request) return kind !== undefined;
  if (request.path === "/api/v1/namespaces")
    return request.method === "POST" && request.body.metadata.name !== "kube-system";
  return COMPARED.test(request.path) && !request.query?.continue;
}

/** What differs first between the two servers, or nothing. The cluster must be empty, and is left so if nothing differs. */
export async function compare(cluster, { transcript, changes, left }) {
  const transport = new Transport(loadAccess({ kubeconfig: cluster.kubeconfig, env: {} }));
  const history = await History.follow(cluster.etcdUrl);
  const replay = new Replay(transport);
  const entries = transcript.filter(isCompared);
  try {
    for (const [at, entry] of entries.entries()) {
      const difference = await replay.repeat(entry);
      if (difference) return { requests: at, difference };
    }
    await history.catchUp();
    const writes = [changes, history.changes].map((all) =>
      all.map(({ kind, namespace, name, object }) => [kind.name, namespace, name, Boolean(object)]),
    );
    const made = left.filter(({ kind, metadata }) => !BUILT_IN.includes(`${kind} ${metadata.name}`));
    for (const object of made.toSorted(by(({ kind }) => kind === Namespace.name)))
      await replay.remove(object);
    return { requests: entries.length, difference: differenceIn("the writes to storage", ...writes) };
  } finally {
    history.stop();
    await transport.close();
  }
}

class Replay {
  #transport;
  /** For each field, the real server's value of each of the in-memory one's, and the other way round. */
  #real = { uid: new Map(), resourceVersion: new Map() };
  #inMemory = { uid: new Map(), resourceVersion: new Map() };

  constructor(transport) {
    this.#transport = transport;
  }

  async repeat({ request, answer, error, before, after }) {
    if (!request) {
      if (!after) return this.remove(before);
      const path = objectPath(kindNamed(after.kind), after.metadata);
      const body = { metadata: { ownerReferences: after.metadata.ownerReferences } };
      const collect = isTerminating(after)
        ? { method: "DELETE", path }
        : { method: "PATCH", path, body, contentType: MERGE };
      return this.repeat({ request: collect, answer: after });
    }
    const { resourceVersion: _version, resourceVersionMatch: _match, ...query } = request.query ?? {};
    const { metadata, preconditions } = request.body ?? {};
    const body = request.body && {
      ...request.body,
      metadata: this.#toReal(metadata),
      preconditions: this.#toReal(preconditions),
    };
    const real = await this.#transport.request({ ...request, query, body }).catch(refusalOf);
    const expected = error ? refusalOf(error) : JSON.parse(JSON.stringify(answer));
    return differenceIn(`${request.method} ${request.path}`, ...this.#comparable(expected, real));
  }

  /** As Kubernetes' controllers do it. */
  async remove({ kind, metadata }) {
    const path = objectPath(kindNamed(kind), metadata);
    const object = await this.#transport.request({ method: "DELETE", path });
    if (kind === Namespace.name)
      await this.#transport.request({
        method: "PUT",
        path: `${path}/finalize`,
        body: { ...object, spec: {} },
      });
  }

  /** A value that no answer has shown is one that only a watch has, such as the version of a deletion. */
  #toReal(fields) {
    const known = Object.entries(this.#real).filter(([field]) => fields?.[field]);
    return (
      fields && {
        ...fields,
        ...Object.fromEntries(known.map(([field, all]) => [field, all.get(fields[field]) ?? "1"])),
      }
    );
  }

  /** Both sides, in the in-memory server's UIDs and versions. Those that are new on both sides are paired. */
  #comparable(ours, theirs) {
    if (ours.items && theirs.items) {
      const pairs = ours.items.map((item, at) => this.#comparable(item, theirs.items[at] ?? {}));
      return [
        pairs.map(([one]) => one),
        [...pairs.map(([, other]) => other), ...theirs.items.slice(pairs.length)],
      ];
    }
    if (ours.kind === "Status") return [ours.status, theirs.status];
    if (!ours.metadata || !theirs.metadata) return [ours, theirs];
    const translated = {};
    for (const field of ["uid", "resourceVersion"]) {
      const [own, other] = [ours.metadata[field], theirs.metadata[field]];
      if (!this.#real[field].has(own) && !this.#inMemory[field].has(other)) {
        this.#real[field].set(own, other);
        this.#inMemory[field].set(other, own);
      }
      translated[field] = this.#inMemory[field].get(other) ?? `${other}, which is new`;
    }
    // Built-in kinds get no defaults in memory.
    const isCustom = ours.apiVersion.startsWith("netloom.dev/");
    return [ours, { ...theirs, metadata: { ...theirs.metadata, ...translated } }].map((object) => {
      const { managedFields: _managed, creationTimestamp, deletionTimestamp, ...metadata } = object.metadata;
      return {
        ...(isCustom && object),
        metadata,
        times: [creationTimestamp, deletionTimestamp].map(Boolean),
      };
    });
  }
}

/** All that Netloom reads from a refusal. */
function refusalOf(error) {
  if (!(error instanceof ApiError)) throw error;
  const why = error.code === 422 ? error.message : undefined;
  return { code: error.code, reason: error.reason, isRace: isRace(error), why };
}

function differenceIn(what, ours, theirs) {
  if (sameData(ours, theirs)) return undefined;
  const areAlike = [ours, theirs].every((one) => typeof one === "object" && one !== null && !one.code);
  if (!areAlike)
    return `${what}: ${JSON.stringify(ours)} in memory, and ${JSON.stringify(theirs)} on the real server`;
  const key = Object.keys({ ...ours, ...theirs }).find((one) => !sameData(ours[one], theirs[one]));
  return differenceIn(`${what} .${key}`, ours[key], theirs[key]);
}
