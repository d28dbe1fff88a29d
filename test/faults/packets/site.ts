import { fileURLToPath } from "node:url";
import { NetworkInterface } from "../../../src/api/network-interface.ts";
import { PROXY_LABEL } from "../../../src/api/workloads.ts";
import { Client } from "../../../src/kube/client.ts";
import { loadAccess } from "../../../src/kube/kubeconfig.ts";
import { Transport } from "../../../src/kube/transport.ts";
import { Relay } from "../../../src/lab/relay.ts";
import { inParallel, pollUntil } from "../../../src/util/async.ts";
import { attempt } from "../../../src/util/errors.ts";
import { Program } from "../../support/lab/program.ts";
import { startLab } from "../../support/lab/start.ts";
import { GATEWAY_CRDS, NETWORK_POLICY_CRDS } from "../../support/upstream.ts";
import { API_KEY, NODES, PORTS } from "./estate.ts";
import { Link } from "./link.ts";
import { FIXTURES } from "./manifests.ts";
import { targetsAmong } from "./targets.ts";
import { Tenants } from "./tenants.ts";

const PROBER = fileURLToPath(new URL("prober.mjs", import.meta.url));
const OWN_LINKS = ["lo", "eth0", "eth1"];

/** A lab with everything on, which lasts from seed to seed. The operator and each agent have a `Link`. */
export class Site {
  links = new Map();
  #relays = new Map();
  // An address whose holder was deleted while no operator ran is free only after the grace period.
  #operatorFlags = ["--gateway-replicas=1", "--leader-elect=false", "--gc-grace-period=500ms"];

  static async start(skip) {
    const site = new Site();
    const crds = [GATEWAY_CRDS, NETWORK_POLICY_CRDS];
    site.lab = await startLab(skip, { pods: true, crds, operatorFlags: site.#operatorFlags });
    await site.#build().catch((error) => site.close().then(() => Promise.reject(error)));
    return site;
  }

  async #build() {
    const { cluster, sandbox, operator, agents } = this.lab;
    this.client = new Client(new Transport(loadAccess({ kubeconfig: cluster.kubeconfig, env: {} })));
    this.tenants = new Tenants(this.client);
    const settings = { TCP_PORT: PORTS[0].port, UDP_PORT: PORTS[1].port, API_KEY };
    this.prober = new Program(sandbox, undefined, [PROBER, JSON.stringify(settings)]);

    for (const name of ["operator", ...NODES]) this.links.set(name, await Link.open(cluster, name));
    this.#operatorFlags.push(this.links.get("operator").flag);
    await inParallel([operator.daemon, ...agents.values()], (daemon) => daemon.stop());
    await inParallel(this.links, async ([name, { proxy }]) => {
      const port = Number(new URL(proxy.access.cluster.server).port);
      if (name !== "operator") this.#relays.set(name, await Relay.open(sandbox, name, port));
      await this.start(name);
    });
    for (const manifest of FIXTURES) await this.tenants.apply(manifest);
  }

  /** The operator, or the agent of that node. */
  daemon(name) {
    return name === "operator" ? this.lab.operator.daemon : this.lab.agents.get(name);
  }

  async start(name) {
    const link = this.links.get(name);
    link.forget();
    if (name !== "operator") return this.lab.startAgent(this.#node(name), [link.flag]);
    // The lab tells the API server where the new webhook is.
    const operator = await pollUntil("the operator", () => this.lab.launchOperator().catch(() => undefined));
    return operator.ready();
  }

  async setConnected(node, isConnected) {
    await this.lab.setConnected(node, isConnected);
    this.#relays.get(node)[isConnected ? "repair" : "cut"]();
  }

  /** Ends the node's processes, and takes away what a reboot would. */
  async powerOff(name) {
    const { sandbox, pods } = this.lab;
    await Promise.all([this.daemon(name).stop(), pods.kubelets.get(name).stop()]);
    const ask = async (...words) => JSON.parse(await sandbox.run(name, ["ip", "-json", ...words]));
    const isOwn = (netns) =>
      netns.name.startsWith(`node${this.#node(name).number}-`) ||
      (netns.name.startsWith("cni-") && "id" in netns);
    const links = (await ask("link")).filter(({ ifname }) => !OWN_LINKS.includes(ifname));
    const namespaces = (await ask("netns", "list")).filter(isOwn);
    // What a container started outlives the kubelet, since the lab's containers share their process IDs.
    for (const netns of namespaces)
      for (const pid of await this.processesIn(netns.name)) attempt(() => process.kill(pid, "SIGKILL"));
    await sandbox.ip(name, [
      ...links.map(({ ifname }) => `link set ${ifname} group 9`),
      "link delete group 9",
    ]);
    await sandbox.ip(
      undefined,
      namespaces.map((netns) => `netns delete ${netns.name}`),
    );
    await sandbox.run(name, ["ip", "neigh", "flush", "proxy"]);
    await sandbox.run(name, ["nft", "flush", "ruleset"]);
    await sandbox.run(name, ["rm", "-rf", pods.foldersOf(this.#node(name)).stateDir]);
  }

  /** The lab's processes in one of its network namespaces. */
  async processesIn(netns) {
    const pids = await this.lab.sandbox.run(undefined, ["ip", "netns", "pids", netns]);
    return (pids.match(/\d+/g) ?? []).map(Number);
  }

  async powerOn(name) {
    await this.start(name);
    await this.lab.pods.startKubelet(this.#node(name));
  }

  /** The interface of the Gateway's proxy. */
  async proxy() {
    const { items } = await this.client.list(NetworkInterface, {
      namespace: "red",
      labelSelector: PROXY_LABEL,
    });
    return items[0];
  }

  /** Follows the workloads as they come and go, and notes what their status says. Gives those that do not run. */
  async observe() {
    const places = await this.tenants.places();
    const open = await this.prober.do("aim", places, targetsAmong(places));
    for (const { isReady, netns, version } of places)
      if (isReady && open.includes(netns)) version.confirmedAt = Math.min(version.confirmedAt, Date.now());
    await this.tenants.confirmObjects();
    return places.filter(({ netns }) => !open.includes(netns));
  }

  async close() {
    this.prober?.close();
    for (const relay of this.#relays.values()) relay.close();
    for (const { proxy } of this.links.values()) proxy.stop();
    await this.client?.transport.close();
    await this.lab.close();
  }

  #node(name) {
    return this.lab.nodes.find((node) => node.name === name);
  }
}
