import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Cluster, User } from "@kubernetes/client-node/dist/config_types.js";
import { messageOf, NoKubeconfig, UserError } from "../util/errors.ts";
import type { Environment } from "../util/programs.ts";
import { type Config, configOf, contentOf, outsideFieldIn } from "./kubeconfig-text.ts";

export interface ConfigOptions {
  kubeconfig?: string;
  context?: string;
  env: Environment;
}

/** Where to connect and as whom. */
export interface ClusterAccess {
  cluster: Cluster;
  /** The library ignores `tokenFile`. */
  user: User & { tokenFile?: string };
  namespace: string;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Looks at `--kubeconfig`, then `KUBECONFIG`, the Pod's service account, and `~/.kube/config`. */
export function loadAccess({ kubeconfig, context, env }: ConfigOptions): ClusterAccess {
  const listed = kubeconfig ? [kubeconfig] : (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  if (listed.length === 0 && env.KUBERNETES_SERVICE_HOST)
    return inCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT);

  // As with kubectl, missing files are skipped, and the first file to define a name wins.
  const files = listed.length > 0 ? listed : [join(env.HOME ?? homedir(), ".kube", "config")];
  const configs = files.filter((path) => existsSync(path)).map(readConfig);
  if (configs.length === 0)
    throw new NoKubeconfig(`there is no kubeconfig at ${files[0]}; pass --kubeconfig or set KUBECONFIG`);
  return accessIn(configs, context);
}

/** From text that must stand on its own: it may neither name a file nor run a program. */
export function selfContainedAccess(text: string): ClusterAccess {
  const config = explained("the kubeconfig", () => {
    const content = contentOf(text);
    const field = outsideFieldIn(content);
    if (field)
      throw new Error(`it has ${field}; files and plugins are refused, so give a token or the data itself`);
    return configOf(content, () => undefined);
  });
  return accessIn([config]);
}

function accessIn(configs: readonly Config[], context?: string): ClusterAccess {
  const named = <T extends { name: string }>(listOf: (config: Config) => T[], name?: string): T | undefined =>
    configs.flatMap(listOf).find((entry) => entry.name === name);

  const contextName = context ?? configs.find(({ currentContext }) => currentContext)?.currentContext;
  if (!contextName) throw new UserError("the kubeconfig has no current-context");
  const current = named(({ contexts }) => contexts, contextName);
  const cluster = named(({ clusters }) => clusters, current?.cluster);
  if (!current || !cluster)
    throw new UserError(`the kubeconfig has no context "${contextName}" that names one of its clusters`);
  if (!URL.canParse(cluster.server))
    throw new UserError(`the server of the kubeconfig's context "${contextName}" is no URL`);
  return {
    cluster,
    user: named(({ users }) => users, current.user) ?? { name: "" },
    namespace: current.namespace ?? "default",
  };
}

function inCluster(host: string, port = "443"): ClusterAccess {
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const namespaceFile = join(SERVICE_ACCOUNT, "namespace");
  return {
    cluster: { name: "in-cluster", server, caFile: join(SERVICE_ACCOUNT, "ca.crt"), skipTLSVerify: false },
    user: { name: "the service account", tokenFile: join(SERVICE_ACCOUNT, "token") },
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, "utf8").trim() : "default",
  };
}

function readConfig(path: string): Config {
  const beside = (file?: string): string | undefined => (file ? resolve(dirname(path), file) : undefined);
  return explained(`the kubeconfig ${path}`, () => configOf(contentOf(readFileSync(path, "utf8")), beside));
}

function explained(what: string, read: () => Config): Config {
  try {
    return read();
  } catch (error) {
    throw new UserError(`cannot read ${what}: ${messageOf(error)}`);
  }
}
