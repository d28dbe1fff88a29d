import { readFileSync } from "node:fs";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { Pod } from "../../../src/api/workloads.ts";
import { interfaceKeyOf } from "../../../src/workloads/pod-plan.ts";
import { annotated, ConfigMap, expectPodCondition } from "../workloads.ts";

const PROGRAM = readFileSync(new URL("pod-program.mjs", import.meta.url), "utf8");

/** A Pod's metadata and spec. It runs pod-program.mjs from a volume, and is probed on port 9000. */
export async function template(
  world,
  { annotations = { network: "prod" }, labels, env = {}, container, ...spec } = {},
  namespace = world.namespace,
) {
  const key = `${namespace}/program`;
  if (!(await world.get(ConfigMap, key)))
    await world.client
      .create(ConfigMap, { metadata: world.ref(ConfigMap, key), data: { "main.mjs": PROGRAM } })
      .catch(() => undefined);
  const main = {
    name: "main",
    image: "node",
    command: ["node", "/app/main.mjs"],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    volumeMounts: [{ name: "program", mountPath: "/app" }],
    readinessProbe: { httpGet: { port: 9000 }, periodSeconds: 1 },
    ...container,
  };
  return {
    metadata: { labels, annotations: annotated(annotations) },
    spec: { containers: [main], volumes: [{ name: "program", configMap: { name: "program" } }], ...spec },
  };
}

export async function createPod(world, name, options) {
  const { metadata, spec } = await template(world, options, world.ref(Pod, name).namespace);
  return world.create(Pod, name, spec, metadata);
}

/** The inside of a Pod that has joined, once it is Ready. */
export async function joined(world, name) {
  const { podIP, podIPs } = await expectPodCondition(world, name, { type: "Ready", status: "True" });
  const status = await world.ready(NetworkInterface, interfaceKeyOf(await world.get(Pod, name)));
  return Object.assign(world.host(status.attachment.netns, name.split("/").at(-1), status), {
    podIP,
    podIP6: podIPs[1]?.ip,
  });
}

export async function pod(world, name, options) {
  await createPod(world, name, options);
  return joined(world, name);
}
