import { DaemonSet } from "../../src/api/daemon-set.ts";
import { inProd } from "../support/objects.ts";

export const edge = { app: "edge" };
export const daemonSet = (world, spec = {}) =>
  world.create(DaemonSet, "edge", {
    selector: { matchLabels: edge },
    template: { metadata: { labels: edge }, spec: { ...inProd, ...spec } },
  });

export const uids = (instances) => instances.map(({ metadata }) => metadata.uid);
