import { type Kind, type KubeObject, parseKey } from "../../api/object.ts";
import { type CommonStatus, conditionOf } from "../../api/schema/status.ts";
import type { Client } from "../../kube/client.ts";
import { pollUntil } from "../../util/async.ts";
import { packagePath } from "../../util/package.ts";
import type { Cluster } from "../cluster.ts";

/** What a step of the tour can do: talk, run kubectl in plain view, and wait for the operator. */
export class Guide {
  readonly #cluster: Cluster;
  readonly #client: Client;
  readonly #colour: boolean;
  #step = 0;

  constructor(cluster: Cluster, client: Client, colour: boolean) {
    this.#cluster = cluster;
    this.#client = client;
    this.#colour = colour;
  }

  heading(text: string): void {
    console.log(`\n${this.#styled("1", `${++this.#step}. ${text}`)}`);
  }

  say(text: string): void {
    console.log(`   ${text}`);
  }

  async apply(example: string, namespace?: string): Promise<void> {
    const scope = namespace === undefined ? [] : ["-n", namespace];
    this.#showCommand(["kubectl apply", ...scope, `-f examples/${example}`].join(" "));
    await this.#cluster.kubectl(["apply", ...scope, "-f", packagePath(`examples/${example}`)]);
  }

  /** Runs kubectl with these space-separated arguments, and shows what it prints. */
  async kubectl(command: string): Promise<void> {
    this.#showCommand(`kubectl ${command}`);
    this.output(await this.#cluster.kubectl(command.split(" ")));
  }

  output(text: string): void {
    for (const line of text.trimEnd().split("\n")) this.say(line);
  }

  get<T extends KubeObject>(kind: Kind<T>, key: string): Promise<T> {
    return pollUntil(key, () => this.#client.get(kind, parseKey(key)));
  }

  /** Waits until the objects of a kind, in all namespaces, pass a test. */
  async until<T extends KubeObject>(kind: Kind<T>, test: (objects: T[]) => boolean): Promise<void> {
    await pollUntil(`${kind.plural} to settle`, async () => test((await this.#client.list(kind)).items));
  }

  #showCommand(command: string): void {
    this.say(this.#styled("36", `$ ${command}`));
  }

  #styled(code: string, text: string): string {
    return this.#colour ? `\u001b[${code}m${text}\u001b[0m` : text;
  }
}

export function holds(object: { status: CommonStatus }, type: string): boolean {
  return conditionOf(object, type)?.status === "True";
}

/** Without agents it never becomes Ready, and has another reason. */
export function hasSettled(object: { status: CommonStatus }): boolean {
  return (conditionOf(object, "Ready")?.reason ?? "Programming") !== "Programming";
}
