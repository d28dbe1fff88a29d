// What befalls the product. A fault begins, and returns the function that ends it.

import { annotationOf, POD } from "../../../src/api/annotations.ts";
import { Pod } from "../../../src/api/workloads.ts";
import { attempt } from "../../../src/util/errors.ts";
import { failure } from "../../support/proxy.ts";
import { NODES, PROXY } from "./estate.ts";

const WATCHED = [
  "networks",
  "networkids",
  "networkinterfaces",
  "networkpolicies",
  "nodereports",
  "pods",
  "loadbalancers",
  "loadbalancerroutings",
  "serviceroutings",
  "services",
  "endpointslices",
  "clusternetworkpolicies",
  "endpointservices",
  "httproutes",
  "authpolicies",
];

function freeze(...signallers) {
  for (const signal of signallers) signal("SIGSTOP");
  return () => {
    for (const signal of signallers) signal("SIGCONT");
  };
}

const signalling = (daemon) => (signal) => daemon.signal(signal);
const takeOut = (site, what) => site.tenants.timeline.takeOut(what);

/** Of the operator, or of an agent. */
const OF_A_PROCESS = {
  async killed(site, { target }) {
    await site.daemon(target).stop();
    return () => site.start(target);
  },
  frozen: (site, { target }) => freeze(signalling(site.daemon(target))),
  lagging: (site, { target, resources }) => site.links.get(target).proxy.holdWatches(...resources),
  /** Its watches then find their versions expired, and it lists everything again. */
  "cut off from the API server"(site, { target }) {
    const { proxy } = site.links.get(target);
    const refuse = ({ verb }) => (verb === "watch" ? failure(410, "Expired") : failure(503, "Unavailable"));
    const repair = proxy.intercept(refuse);
    proxy.cutWatches();
    return repair;
  },
};

const OF_A_NODE = {
  async "cut off whole"(site, { target }) {
    takeOut(site, target);
    await site.setConnected(target, false);
    return () => site.setConnected(target, true);
  },
  async "frozen whole"(site, { target }) {
    const thaw = freeze(...[site.daemon(target), site.lab.pods.kubelets.get(target)].map(signalling));
    const reconnect = await OF_A_NODE["cut off whole"](site, { target });
    return () => reconnect().then(thaw);
  },
  async rebooted(site, { target }) {
    takeOut(site, target);
    await site.powerOff(target);
    return () => site.powerOn(target);
  },
};

const OF_THE_API_SERVER = {
  async killed({ lab: { cluster } }) {
    await cluster.stopApiServer();
    return () => cluster.startApiServer();
  },
  frozen: ({ lab: { cluster } }) => freeze((signal) => cluster.signalApiServer(signal)),
};

async function proxySignallers(site, { status }) {
  takeOut(site, PROXY.id);
  const pids = await site.processesIn(status.attachment.netns);
  return pids.map((pid) => (signal) => attempt(() => process.kill(pid, signal)));
}

const OF_THE_PROXY = {
  /** Its Pod is then replaced, since the kubelet would wait longer before each restart. */
  async killed(site, { nic }) {
    for (const signal of await proxySignallers(site, nic)) signal("SIGKILL");
    return () =>
      site.tenants.remove({ kind: Pod, metadata: { namespace: "red", name: annotationOf(nic, POD) } });
  },
  frozen: async (site, { nic }) => freeze(...(await proxySignallers(site, nic))),
  "cut off from the API server"({ lab: { pods } }) {
    for (const relay of pods.relays) relay.cut();
    return () => {
      for (const relay of pods.relays) relay.repair();
    };
  },
};

const BY_TARGET = {
  operator: OF_A_PROCESS,
  "API server": OF_THE_API_SERVER,
  proxy: OF_THE_PROXY,
  ...Object.fromEntries(NODES.map((node) => [node, { ...OF_A_PROCESS, ...OF_A_NODE }])),
};

export const begin = (site, fault) => BY_TARGET[fault.target][fault.name](site, fault);

/** Seeds take these in turn. */
const MAIN_FAULTS = [
  ...Object.keys({ ...OF_A_PROCESS, ...OF_A_NODE }).map((name) => ({ targets: NODES, name })),
  ...["operator", "API server", "proxy"].flatMap((target) =>
    Object.keys(BY_TARGET[target]).map((name) => ({ targets: [target], name })),
  ),
];

/** The main fault, and two lesser ones of other processes. Each begins before the step `at`. */
export function faultsOf(seed, dice, steps) {
  const draw = (target, name) => ({
    target,
    name,
    at: dice.below(steps / 2),
    lastsMs: 300 + dice.below(2000),
    resources: name === "lagging" ? WATCHED.filter(() => dice.percent(35)) : undefined,
  });
  const { targets, name } = MAIN_FAULTS[seed % MAIN_FAULTS.length];
  const faults = [draw(dice.pick(...targets), name)];
  while (faults.length < 3) {
    const spared = ["operator", ...NODES].filter((one) => !faults.some(({ target }) => target === one));
    faults.push(draw(dice.pick(...spared), dice.pick("lagging", "lagging", "lagging", "frozen")));
  }
  return faults;
}
