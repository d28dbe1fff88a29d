// The CNI plugin. It runs as a single executable, where only Node's own modules can be loaded.
// It lets ordinary Pods pass, and hands all else to the agent.

import type { Reply } from "./protocol.ts";

const { readFileSync } = process.getBuiltinModule("node:fs");

const VERSIONS = ["0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0"];
const FIRST_VERSION: Record<string, string> = {
  ADD: "0.3.0",
  DEL: "0.3.0",
  CHECK: "0.4.0",
  GC: "1.1.0",
  STATUS: "1.1.0",
};
const NEEDS: Record<string, string[]> = {
  ADD: ["CNI_CONTAINERID", "CNI_NETNS", "CNI_IFNAME"],
  CHECK: ["CNI_CONTAINERID", "CNI_NETNS", "CNI_IFNAME"],
  DEL: ["CNI_CONTAINERID", "CNI_IFNAME"],
};
const CODES = { badVersion: 1, badVariable: 4, undecodable: 6, badConfig: 7, tryLater: 11, unavailable: 50 };
const DEFAULT_SOCKET = "/run/netloom/cni.sock";
const ANSWER_TIMEOUT_MS = 30_000;

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const failure = (code: number, msg: string): Reply => ({ error: { code, msg } });

function parse(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text.trim());
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function podOf(args = ""): { namespace: string; name: string; uid?: string } | undefined {
  const valueOf = (key: string): string | undefined =>
    new RegExp(`(?:^|;)K8S_POD_${key}=([^;]+)`).exec(args)?.[1];
  const [namespace, name] = [valueOf("NAMESPACE"), valueOf("NAME")];
  return namespace && name ? { namespace, name, uid: valueOf("UID") } : undefined;
}

/** False only if the runtime has shown the Pod's annotations. Otherwise the agent must look them up. */
function mayJoin({ runtimeConfig }: Fields): boolean {
  const annotations = isFields(runtimeConfig) && runtimeConfig["io.kubernetes.cri.pod-annotations"];
  return !isFields(annotations) || "netloom.dev/network" in annotations;
}

function whyInvalid(command: string, { cniVersion, name }: Fields): Reply | undefined {
  const first = Object.hasOwn(FIRST_VERSION, command) && FIRST_VERSION[command];
  if (!first) return failure(CODES.badVariable, "CNI_COMMAND must be ADD, DEL, CHECK, GC, STATUS or VERSION");
  const usable = VERSIONS.slice(VERSIONS.indexOf(first));
  if (typeof cniVersion !== "string" || !usable.includes(cniVersion))
    return failure(CODES.badVersion, `${command} needs a cniVersion of ${usable.join(", ")}`);
  if (typeof name !== "string") return failure(CODES.badConfig, "the configuration has no name");
  const missing = NEEDS[command]?.filter((variable) => !process.env[variable]) ?? [];
  return missing.length > 0 ? failure(CODES.badVariable, `${missing.join(", ")} must be set`) : undefined;
}

function ask(path: string, request: object): Promise<Fields> {
  const socket = process.getBuiltinModule("node:net").connect(path).setEncoding("utf8");
  socket.setTimeout(ANSWER_TIMEOUT_MS, () => socket.destroy(new Error("it gave no answer")));
  socket.write(`${JSON.stringify(request)}\n`);
  return new Promise((resolve, reject) => {
    let text = "";
    socket.on("data", (part: string) => (text += part)).on("error", reject);
    socket.on("end", () => {
      const reply = parse(text);
      if (reply) resolve(reply);
      else reject(new Error("it stopped before it had answered"));
    });
  });
}

async function handle(command: string, config: Fields): Promise<Reply | Fields> {
  const { CNI_CONTAINERID: containerId, CNI_NETNS: netns, CNI_IFNAME: ifname, CNI_ARGS } = process.env;
  const pod = podOf(CNI_ARGS);
  const isOrdinary = command === "DEL" ? !mayJoin(config) : !pod || !mayJoin(config);
  if (command in NEEDS && isOrdinary) return {};
  // A failed STATUS would stop every Pod of the node, and ordinary ones need no agent.
  if (command === "STATUS" && config.chained === true) return {};

  const path = typeof config.socket === "string" ? config.socket : DEFAULT_SOCKET;
  const request = {
    command,
    containerId,
    netns,
    ifname,
    pod,
    config: { ...config, runtimeConfig: undefined },
  };
  return ask(path, request).catch((error: unknown) => {
    // The agent notices by itself that a Pod's namespace has gone.
    if (command === "DEL" || command === "GC") return {};
    const why = error instanceof Error ? error.message : String(error);
    const code = command === "STATUS" ? CODES.unavailable : CODES.tryLater;
    return failure(code, `cannot reach the Netloom agent at ${path} (${why}); see that it runs on this node`);
  });
}

async function main(command: string | undefined): Promise<void> {
  if (!command) return console.error(`The CNI plugin of Netloom, for versions ${VERSIONS.join(", ")}`);
  const config = parse(readFileSync(0, "utf8"));
  const cniVersion = config?.cniVersion ?? VERSIONS.at(-1);
  const print = (fields: object): void =>
    void process.stdout.write(JSON.stringify({ ...fields, cniVersion }));
  if (command === "VERSION") return print({ supportedVersions: VERSIONS });

  const { error, result = config?.prevResult } = config
    ? (whyInvalid(command, config) ?? (await handle(command, config)))
    : failure(CODES.undecodable, "the configuration is not a JSON object");
  if (isFields(error)) {
    process.exitCode = 1;
    print(error);
  } else if (command === "ADD") print(isFields(result) ? result : {});
}

void main(process.env.CNI_COMMAND);
