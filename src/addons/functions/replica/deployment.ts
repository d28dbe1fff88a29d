import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Code, ServedFunction } from "../../../api/function.ts";
import type { Lifetime } from "../../../controller/context.ts";
import { backoffMs } from "../../../util/async.ts";
import { uniqueBy } from "../../../util/collections.ts";
import { messageOf } from "../../../util/errors.ts";
import { digest } from "../../../util/hash.ts";
import type { Logger } from "../../../util/log.ts";
import type { Environment } from "../../../util/programs.ts";
import { type Fault, revisionOf, type Standing } from "../wire.ts";
import { CompileError, compile } from "./compile.ts";
import { faultOf } from "./report.ts";
import { Workerd } from "./workerd.ts";
import { workerdFiles } from "./workerd-files.ts";

const [FIRST_RETRY_MS, MAX_RETRY_MS] = [2000, 120_000];
/** With their long connections. With one more, the oldest has just the time of a request left. */
const MAX_RETIRED = 4;

/** All that decides how a Function is served. */
export interface FunctionInputs {
  spec: ServedFunction["spec"];
  lastGood?: Code;
  packages: ReadonlyMap<string, string>;
  reachable?: string[];
  timeoutSeconds: number;
}

export interface Dependencies {
  dir: string;
  packagesDir: string;
  env: Environment;
  log: Logger;
  /** Keeps all Functions from being compiled at once. */
  inTurn: <T>(task: () => Promise<T>) => Promise<T>;
  onChange: () => void;
}

interface Live {
  code: Code;
  /** A digest of what its process was started with. */
  files: string;
  workerd: Workerd;
}

/** One Function on one replica: the newest of its codes that compiles and starts. */
export class FunctionDeployment {
  inputs: FunctionInputs;
  readonly #around: Dependencies;
  /** Requests that wait for the end of the next pass. */
  readonly #waiting: (() => void)[] = [];
  #wake?: () => void;
  #isStopped = false;
  #live?: Live;
  #retired: Workerd[] = [];
  #fault?: Fault;
  /** A digest of what the last pass went by. */
  #done?: string;
  #failures = 0;

  constructor(inputs: FunctionInputs, around: Dependencies) {
    this.inputs = inputs;
    this.#around = around;
  }

  get standing(): Standing {
    return { has: this.#live && revisionOf(this.#live.code), fault: this.#fault };
  }

  /** Some code of its own failed in a way that may pass. */
  get isRetrying(): boolean {
    return this.#failures > 0;
  }

  get isSettled(): boolean {
    return this.#done === this.inputsDigest;
  }

  get inputsDigest(): string {
    return this.#inputsOf(this.inputs);
  }

  /** The last good code matters only while the present one fails. */
  #inputsOf({ spec, lastGood, packages, reachable }: FunctionInputs): string {
    return digest(revisionOf(spec), this.#fault && lastGood, [...packages], reachable);
  }

  /** The process for a new request. It waits while the first starts, or one that has ended starts again. */
  async current(): Promise<Workerd | undefined> {
    const isDown = (): boolean => !this.#live || this.#live.workerd.hasEnded || this.#live.workerd.wasStuck;
    if (this.#live?.workerd.wasStuck) await this.#live.workerd.ended;
    if (isDown() && (this.#live || !this.#fault)) await this.#nextPass();
    return isDown() ? undefined : this.#live?.workerd;
  }

  stop(): void {
    this.#isStopped = true;
    this.#serve(undefined);
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  async reconcile({ wake }: Lifetime): Promise<void> {
    this.#wake = wake;
    const waiting = this.#waiting.splice(0);
    try {
      await this.#pass();
    } finally {
      // It may have started a process after it was told to stop.
      if (this.#isStopped) this.stop();
      for (const resolve of waiting) resolve();
      this.#around.onChange();
    }
  }

  async #nextPass(): Promise<void> {
    this.#wake?.();
    if (!this.#isStopped) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  async #pass(): Promise<void> {
    if (this.isSettled && !this.#live?.workerd.hasEnded) return;
    const { inputs } = this;
    const { spec, lastGood } = inputs;
    let fault: Fault | undefined;
    let isServed = false;
    let mayPass = false;
    for (const code of uniqueBy([spec, lastGood ?? spec, this.#live?.code ?? spec], revisionOf)) {
      try {
        await this.#deploy(code, inputs);
        isServed = true;
        break;
      } catch (error) {
        fault ??= faultOf(
          revisionOf(spec),
          error instanceof CompileError ? "CompileError" : "StartFailed",
          messageOf(error),
        );
        if (error instanceof CompileError) continue;
        mayPass = true;
        // The machine may only be busy, and what runs is better than nothing.
        if (code.source === this.#live?.code.source) isServed = !this.#live.workerd.hasEnded;
      }
    }
    if (!isServed) this.#serve(undefined);
    this.#fault = fault;
    this.#done = this.#inputsOf(inputs);
    this.#retryIf(mayPass);
  }

  #retryIf(hasFailed: boolean): void {
    this.#failures = hasFailed ? this.#failures + 1 : 0;
    if (!hasFailed) return;
    const failures = this.#failures;
    const retry = (): void => {
      if (this.#failures !== failures) return;
      this.#done = undefined;
      this.#wake?.();
    };
    setTimeout(retry, backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS)).unref();
  }

  async #deploy(code: Code, { packages, reachable }: FunctionInputs): Promise<void> {
    const { packagesDir, env, log, inTurn } = this.#around;
    const dir = await mkdtemp(join(this.#around.dir, "f"));
    const bundle = await inTurn(() => compile(code, { dir, packages, packagesDir, env })).finally(() =>
      rm(dir, { recursive: true, force: true }),
    );
    const files = workerdFiles(bundle, reachable);
    if (this.#live?.files === digest(files) && !this.#live.workerd.hasEnded) {
      this.#live.code = code;
      return;
    }
    const workerd = await Workerd.start({
      dir,
      files,
      env,
      log,
      timeoutMs: () => this.inputs.timeoutSeconds * 1000,
    });
    this.#serve({ code, files: digest(files), workerd });
    void workerd.ended.then(() => this.#live?.workerd === workerd && this.#wake?.());
  }

  #serve(next: Live | undefined): void {
    const earlier = this.#live?.workerd;
    this.#live = next;
    earlier?.retire();
    this.#retired = [...this.#retired, earlier ?? []].flat().filter(({ hasEnded }) => !hasEnded);
    if (this.#retired.length > MAX_RETIRED) this.#retired.shift()?.retire(this.inputs.timeoutSeconds * 1000);
  }
}
