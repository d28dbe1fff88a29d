// A Runtime whose replicas are processes on loopback. The test stands in for the kubelet and the slices' controller.

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { partName } from "../../../src/addons/functions/wire.ts";
import { ServedFunction } from "../../../src/api/function.ts";
import { Deployment } from "../../../src/api/gateway-parts.ts";
import { Runtime } from "../../../src/api/runtime.ts";
import { EndpointSlice, SERVICE_NAME_LABEL } from "../../../src/api/workloads.ts";
import { withFunctionTools } from "../../../src/lab/function-tools.ts";
import { NETLOOM } from "../../../src/lab/operator.ts";
import { freePorts } from "../../../src/lab/ports.ts";
import { Daemon } from "../../../src/lab/process.ts";
import { writeKubeconfig } from "../accounts.ts";
import { conditions } from "../gateway/objects.ts";
import { test as base } from "../world.ts";

export const runtimeRef = { name: "main" };

class Host {
  replicas = [];
  dir = mkdtempSync(join(tmpdir(), "nlfn-"));

  constructor(world, env) {
    Object.assign(this, { world, env });
  }

  async open(spec) {
    const { world } = this;
    await world.create(Runtime, "main", spec);
    await expect.poll(() => world.get(Deployment, partName("main"))).toBeDefined();
    const token = (await world.kubectl(["create", "token", partName("main"), "-n", world.namespace])).trim();
    this.kubeconfig = writeKubeconfig(world.access, { token });
    const metadata = { ...world.ref(EndpointSlice, "main"), labels: { [SERVICE_NAME_LABEL]: "main" } };
    await world.client.create(EndpointSlice, { metadata, addressType: "IPv4" });
  }

  /** It is in the Service's slice, and not ready. */
  async launch(PATH = this.env.PATH) {
    const [uid, [port, probes]] = [randomUUID(), await freePorts(2)];
    const dir = join(this.dir, String(this.replicas.length));
    const flags = {
      runtime: "main",
      "pod-uid": uid,
      namespace: this.world.namespace,
      kubeconfig: this.kubeconfig,
      "state-dir": dir,
      "drain-time": "0s",
      "bind-address": `127.0.0.1:${port}`,
      "health-probe-bind-address": `127.0.0.1:${probes}`,
      "metrics-bind-address": 0,
    };
    const args = [NETLOOM, "runtime", ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
    const replica = {
      uid,
      dir,
      port,
      ready: false,
      daemon: new Daemon(process.execPath, args, `${dir}.log`, { PATH }),
      probe: () =>
        fetch(`http://127.0.0.1:${probes}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      async call(path, init) {
        const response = await fetch(`http://127.0.0.1:${port}${path}`, init);
        return {
          status: response.status,
          headers: Object.fromEntries(response.headers),
          body: await response.text(),
        };
      },
    };
    this.replicas.push(replica);
    await this.#publish();
    return replica;
  }

  async admit(replica) {
    await replica.daemon.until(replica.probe);
    replica.ready = true;
    await this.#publish();
    return replica;
  }

  start() {
    return this.launch().then((replica) => this.admit(replica));
  }

  async deploy(name, source, more) {
    await this.world.create(ServedFunction, name, { runtimeRef, source, ...more });
  }

  /** Waits for conditions of the present generation, and gives the status. */
  async expect(kind, name, expected) {
    const { generation } = (await this.world.get(kind, name)).metadata;
    return this.world.expectStatus(kind, name, { conditions: conditions(expected, generation) });
  }

  #publish() {
    const endpoints = this.replicas.map(({ uid, ready }, at) => ({
      addresses: [`10.9.0.${at + 1}`],
      targetRef: { uid },
      conditions: { ready },
    }));
    return this.world.client.patch(EndpointSlice, this.world.ref(EndpointSlice, "main"), { endpoints });
  }
}

export const test = base.extend({
  host: async ({ bare, task }, use) => {
    const host = new Host(bare, await withFunctionTools(process.env));
    bare.startOperator({ only: ["functions"] });
    await use(host);
    if (task.result?.state === "fail")
      console.error(host.replicas.map(({ daemon }) => daemon.log).join("\n"));
    const ends = await Promise.all(host.replicas.map(({ daemon }) => daemon.stop("SIGTERM")));
    rmSync(host.dir, { recursive: true });
    expect(ends).toEqual(host.replicas.map(() => 0));
  },
});

/** Matches a condition that is False. */
export const failed = (reason, message) => ({
  status: "False",
  reason,
  message: expect.stringMatching(message),
});
