import { expect } from "vitest";
import { Event } from "../../src/api/builtin.ts";
import { BALANCER_CLASS, Pod, Service } from "../../src/api/workloads.ts";
import { interfaceNameOf } from "../../src/workloads/pod-plan.ts";

const kind = (name, group = "") => ({
  name,
  group,
  version: "v1",
  plural: `${name.toLowerCase()}s`,
  namespaced: true,
});
export const Deployment = kind("Deployment", "apps");
export const ConfigMap = kind("ConfigMap");
export const Secret = kind("Secret");

export const GATE = { readinessGates: [{ conditionType: "netloom.dev/ready" }] };

/** Annotations, written without their prefix. */
export const annotated = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`netloom.dev/${key}`, value]));

export const nicOf = (name) => interfaceNameOf({ metadata: { name } });

export function annotate(world, of, name, values) {
  return world.client.patch(of, world.ref(of, name), { metadata: { annotations: annotated(values) } });
}

export function service(world, name, spec = {}, annotations = {}) {
  const usual = {
    type: "LoadBalancer",
    loadBalancerClass: BALANCER_CLASS,
    allocateLoadBalancerNodePorts: false,
  };
  return world.create(
    Service,
    name,
    { ...usual, ports: [{ port: 80 }], ...spec },
    { annotations: annotated(annotations) },
  );
}

export async function addressOf(world, name) {
  const { loadBalancer } = await world.expectStatus(Service, name, {
    loadBalancer: { ingress: [{ ipMode: "Proxy" }] },
  });
  return loadBalancer.ingress[0].ip;
}

export function expectPodCondition(world, name, condition) {
  return world.expectStatus(Pod, name, {
    conditions: expect.arrayContaining([expect.objectContaining(condition)]),
  });
}

export async function expectWarning(world, key, note) {
  const { namespace, name } = world.ref(Pod, key);
  const notes = async () =>
    (await world.list(Event, namespace))
      .filter(({ regarding, type }) => regarding.name === name && type === "Warning")
      .map((one) => one.note);
  await expect.poll(notes).toContainEqual(expect.stringMatching(note));
}
