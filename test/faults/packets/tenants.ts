import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { isTerminating, keyOf } from "../../../src/api/object.ts";
import { objectPath } from "../../../src/kube/client.ts";
import { pollUntil } from "../../../src/util/async.ts";
import { sameData } from "../../../src/util/json.ts";
import { nicOf } from "../../support/workloads.ts";
import { OUTSIDE, WORKLOADS } from "./estate.ts";
import { manifestOf, workloadManifest } from "./manifests.ts";
import { appKey, nodeKey } from "./model.ts";
import { Timeline } from "./timeline.ts";

export const conditionIn = ({ metadata, status }, type) =>
  status?.conditions?.find((one) => one.type === type && one.observedGeneration === metadata.generation);

/** Writes what the steps say, and notes in the timeline when it did, and when status said that it was in force. */
export class Tenants {
  timeline = new Timeline();
  #client;
  #pods = 0;

  constructor(client) {
    this.#client = client;
  }

  async perform({ key, value }) {
    const [tenant, form, name] = key.split("/");
    const workload = WORKLOADS.find(({ id }) => id === `${tenant}/${name}`);
    const previous = this.timeline.latest(key);
    if (previous && sameData(previous.value, value)) return;
    const version = this.timeline.begin(key, value);
    if (form === "node") await this.#place(workload, version, previous);
    else if (form === "app") await this.#label(workload, value);
    else {
      const manifest = manifestOf(key, value);
      const stored = await (manifest.spec ? this.apply(manifest) : this.remove(manifest));
      if (stored && manifest.condition) version.awaits = { ...manifest, metadata: stored.metadata };
    }
    version.storedAt = Date.now();
  }

  /** An interface moves, and a Pod is replaced. */
  async #place(workload, version, previous) {
    const app = this.timeline.latest(appKey(workload)).value;
    const manifest = (name) => workloadManifest(workload, name, version.value, app);
    if (previous?.object && (workload.isPod || !version.value)) await this.remove(manifest(previous.object));
    if (!version.value) return;
    version.object = workload.isPod ? `${workload.name}-${++this.#pods}` : workload.name;
    await this.apply(manifest(version.object));
  }

  async #label(workload, app) {
    const name = this.timeline.latest(nodeKey(workload))?.object;
    if (!name) return;
    const { kind, metadata } = workloadManifest(workload, name, undefined, app);
    await this.#insist(() => this.#client.patch(kind, metadata, { metadata: { labels: metadata.labels } }));
  }

  apply({ kind, condition: _condition, ...draft }) {
    return this.#insist(async () => {
      const present = await this.#client.get(kind, draft.metadata);
      if (!present) return this.#client.create(kind, draft);
      if (isTerminating(present)) throw new Error(`${kind.name} ${keyOf(present)} is still being deleted`);
      return this.#client.update(kind, { ...present, spec: { ...present.spec, ...draft.spec } });
    });
  }

  async remove({ kind, metadata }) {
    await this.#insist(() =>
      this.#client.transport
        .request({ method: "DELETE", path: objectPath(kind, metadata) })
        .catch((error) => {
          if (error.code !== 404) throw error;
        }),
    );
  }

  /** The API server or the webhook may be down. */
  async #insist(request) {
    let failure;
    const attempt = () =>
      request().then(
        (reply) => ({ reply }),
        (error) => void (failure = error),
      );
    return (await pollUntil("a write", attempt).catch(() => Promise.reject(failure))).reply;
  }

  /** Notes the objects whose status says that their latest version is in force. */
  async confirmObjects() {
    const { timeline } = this;
    const waiting = timeline.latestVersions.filter(
      ({ awaits, confirmedAt }) => awaits && confirmedAt > Date.now(),
    );
    for (const version of waiting) {
      const { kind, metadata, condition } = version.awaits;
      const object = await this.#client.get(kind, metadata);
      const isSame = ["uid", "generation"].every((field) => object?.metadata[field] === metadata[field]);
      if (isSame && conditionIn(object, condition)?.status === "True") version.confirmedAt = Date.now();
    }
  }

  /** The network namespace of each workload, older ones first, with the version that made it. */
  async places() {
    const { items } = await this.#client.list(NetworkInterface);
    const placesOf = (workload) => {
      const versions = this.timeline.versions(nodeKey(workload), Date.now());
      return versions.flatMap((version) => {
        const name = version.object && (workload.isPod ? nicOf(version.object) : version.object);
        const nic = items.find((one) => keyOf(one) === `${workload.tenant}/${name}`);
        const { node, netns, podIPs } = nic?.status.attachment ?? {};
        // An interface that comes back to a node may never have left it.
        const first = versions.find(({ object, value }) => object === version.object && value === node);
        if (!netns || first !== version) return [];
        const isReady = conditionIn(nic, "Ready")?.status === "True";
        return {
          id: workload.id,
          isPod: workload.isPod,
          netns,
          podIP: podIPs?.[0],
          born: version.sentAt,
          isReady,
          version,
        };
      });
    };
    return [{ id: OUTSIDE.id, netns: OUTSIDE.id }, ...WORKLOADS.flatMap(placesOf)];
  }
}
