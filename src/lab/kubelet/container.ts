import { closeSync, openSync, unwatchFile, watchFile } from "node:fs";
import { backoffMs, pause, whenAborted } from "../../util/async.ts";
import { expand } from "./inputs.ts";
import { passes, type Subject, verdicts } from "./probes.ts";
import { type Stdio, Task } from "./task.ts";

const HOOK_TIMEOUT_MS = 60_000;
const LOG_CHECK_MS = 250;

/** Runs one container, and starts it again as its policy says. */
export class Container {
  isReady = false;
  isStarted = false;
  restartCount = 0;
  exitCode?: number;
  readonly subject: Subject;
  /** How long its log was at some moments, oldest first. */
  readonly logSizes: { mtimeMs: number; size: number }[] = [];
  readonly #onChange: () => void;
  readonly #stopping = new AbortController();
  readonly #execs = new Set<Task>();
  #task?: Task;

  constructor(subject: Subject, onChange: () => void) {
    this.subject = subject;
    this.#onChange = onChange;
  }

  get isRunning(): boolean {
    return this.#task !== undefined;
  }

  /** Resolves once it will not run again. */
  async run(policy: string): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#runOnce();
      if (policy === "Never" || (policy === "OnFailure" && this.exitCode === 0)) return;
      await pause(backoffMs(this.restartCount + 1, 1000, 30_000), signal);
      if (!signal.aborted) this.restartCount++;
    }
  }

  /** Runs another command in it, which ends with it at the latest. */
  exec(command: readonly string[], stdio: Stdio): Task {
    if (!this.isRunning) throw new Error("the container is not running");
    const task = new Task(this.subject.room, command, stdio);
    this.#execs.add(task);
    void task.exited.then(() => this.#execs.delete(task));
    return task;
  }

  async stop(graceMs: number): Promise<void> {
    this.#stopping.abort();
    const task = this.#task;
    if (!task) return;
    const overdue = AbortSignal.timeout(graceMs);
    const { preStop } = this.subject.spec.lifecycle;
    if (preStop) await passes(preStop, this.subject, overdue);
    await task.stop("SIGTERM");
    await Promise.race([task.exited, whenAborted(overdue)]);
    await task.stop("SIGKILL");
    await task.exited;
  }

  async #runOnce(): Promise<void> {
    const { spec, room } = this.subject;
    const command = [...spec.command, ...spec.args].map((word) => expand(word, room.env));
    const log = openSync(room.logPath, "a");
    const task = new Task(room, command, ["ignore", log, log]);
    closeSync(log);
    watchFile(room.logPath, { interval: LOG_CHECK_MS }, ({ mtimeMs, size }) =>
      this.logSizes.push({ mtimeMs, size }),
    );
    const ended = new AbortController();
    this.#task = task;
    this.exitCode = undefined;
    this.#onChange();
    void this.#watch(task, ended.signal);

    this.exitCode = await task.exited;
    unwatchFile(room.logPath);
    ended.abort();
    for (const other of this.#execs) void other.stop("SIGKILL");
    this.#task = undefined;
    this.isStarted = false;
    this.#setReady(false);
  }

  async #watch(task: Task, ended: AbortSignal): Promise<void> {
    const { subject } = this;
    const { lifecycle, startupProbe, readinessProbe, livenessProbe } = subject.spec;
    const { postStart } = lifecycle;
    const isSetUp = !postStart || (await passes(postStart, subject, AbortSignal.timeout(HOOK_TIMEOUT_MS)));
    const hasStarted =
      isSetUp && (!startupProbe || (await verdicts(startupProbe, subject, ended).next()).value === true);
    if (!hasStarted || ended.aborted) return task.stop("SIGKILL");
    this.isStarted = true;
    this.#setReady(!readinessProbe);

    const readiness = async (): Promise<void> => {
      if (readinessProbe)
        for await (const passed of verdicts(readinessProbe, subject, ended)) this.#setReady(passed);
    };
    const liveness = async (): Promise<void> => {
      if (!livenessProbe) return;
      for await (const passed of verdicts(livenessProbe, subject, ended))
        if (!passed && !this.#stopping.signal.aborted) await task.stop("SIGKILL");
    };
    await Promise.all([readiness(), liveness()]);
  }

  #setReady(isReady: boolean): void {
    this.isReady = isReady;
    this.#onChange();
  }
}
