import { mkdtempSync } from "node:fs";
import { loadAccess } from "../../../src/kube/kubeconfig.ts";
import { writeKubeconfig } from "../../support/accounts.ts";
import { FaultProxy } from "../../support/proxy.ts";
import { isWrite } from "../crew.ts";

/** The way of the operator or of one agent to the API server. It sees what they write and watch. */
export class Link {
  wroteAt = 0;
  /** Whether each resource that the present process has asked to watch is being watched. */
  #watches = new Map();

  static async open(cluster, name) {
    const link = new Link();
    const access = loadAccess({ kubeconfig: cluster.path(`${name}.kubeconfig`), env: {} });
    link.proxy = await new FaultProxy(access).start();
    link.proxy.intercept((request) => link.#note(request));
    const dir = mkdtempSync(cluster.path(`${name}-`));
    link.flag = `--kubeconfig=${writeKubeconfig(link.proxy.access, { token: access.user.token }, {}, dir)}`;
    return link;
  }

  get unwatched() {
    const isOpen = ({ status }) => status === 200;
    return [...this.#watches].filter(([, requests]) => ![...requests].some(isOpen)).map(([name]) => name);
  }

  /** For a new process. */
  forget() {
    this.#watches.clear();
  }

  #note(request) {
    this.proxy.requests.length = 0;
    if (isWrite(request)) this.wroteAt = Date.now();
    if (request.verb !== "watch") return;
    const requests = this.#watches.get(request.resource) ?? new Set();
    this.#watches.set(request.resource, requests.add(request));
    void request.ended.then(() => requests.delete(request));
  }
}
