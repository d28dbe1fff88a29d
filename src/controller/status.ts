import type { Kind, KubeObject } from "../api/object.ts";
import type { CommonStatus, Condition } from "../api/schema/status.ts";
import { ApiError, isRace } from "../kube/errors.ts";
import { isRecord, sameData } from "../util/json.ts";
import { NameTaken } from "./children.ts";
import { type ConditionResult, met, waiting } from "./condition-result.ts";
import { conditionsFor, type Findings, momentOf, transitions } from "./conditions.ts";
import type { Publisher, Report } from "./lifecycle.ts";
import type { Pass } from "./pass.ts";

/** How long a pending result or a minor change goes unwritten. Most are settled or overtaken sooner. */
const PATIENCE_MS = 2000;

const FAILED = "ReconcileFailed";

interface Options {
  conditions: readonly string[];
  counters?: readonly string[];
  warningsOnly?: boolean;
}

/** Writes an object's status when it has changed, and sends Events for the transitions. */
export class StatusPublisher<T extends KubeObject & { status?: CommonStatus }> implements Publisher<T> {
  readonly #kind: Kind<T>;
  readonly #options: Options;

  constructor(kind: Kind<T>, options: Options) {
    this.#kind = kind;
    this.#options = options;
  }

  async report(
    object: T,
    pass: Pass,
    { status, conditions, notes }: Report<object>,
    blocker?: ConditionResult,
  ): Promise<void> {
    const { keyState } = pass;
    const isPending = Object.values(conditions).some((result) => result.state === "pending");
    const findings = { results: conditions, notes, blocker };
    const isMinor = !isPending && this.#isMinor(object, status, findings);
    keyState.pendingSince = isPending || isMinor ? (keyState.pendingSince ?? pass.now) : undefined;
    if (keyState.pendingSince !== undefined && pass.now < keyState.pendingSince + PATIENCE_MS) {
      pass.wakeAt(keyState.pendingSince + PATIENCE_MS);
      pass.owesWrite = isMinor;
      return;
    }

    const isWritten = await this.#write(object, pass, status, findings);
    if (isMinor) keyState.pendingSince = undefined;
    if (!isWritten) return;
    for (const notice of transitions(object.status?.conditions ?? [], findings)) {
      if (notice.type === "Warning" || !this.#options.warningsOnly) pass.event(notice);
    }
  }

  /** Shows a child's name that is taken, or a write that a quota, an admission policy or a role refuses. The rest of the status stays. */
  async failure(object: T, pass: Pass, error: unknown): Promise<void> {
    const problem = problemIn(error);
    if (!problem) return;
    const previous = object.status?.conditions ?? [];
    // Once is enough. A message that differs each time would otherwise wake the key and defeat its back-off.
    const isInStatus = ({ reason, observedGeneration }: Condition): boolean =>
      reason === FAILED && observedGeneration === object.metadata.generation;
    if (problem.reason === FAILED && previous.some(isInStatus)) return;

    const results = this.#options.conditions.map((type, at): [string, ConditionResult] => {
      const old = previous.find((condition) => condition.type === type);
      return [type, old && at > 0 ? asResult(old) : problem];
    });
    await this.#write(object, pass, object.status ?? {}, { results: Object.fromEntries(results) });
  }

  /** Whether the status has changed, but only in counters that stay above zero, or to transient results. */
  #isMinor(object: T, fields: object, findings: Findings): boolean {
    const { counters = [] } = this.#options;
    const results = Object.entries(findings.results);
    if (!object.status || (counters.length === 0 && !results.some(([, { transient }]) => transient)))
      return false;
    const lasting = results.map(([type, result]): [string, ConditionResult] => {
      const old = result.transient && object.status?.conditions?.find((condition) => condition.type === type);
      return [type, old && (old.status === "True" || old.reason === result.reason) ? asResult(old) : result];
    });
    const outline = (status: object): unknown =>
      Object.fromEntries(
        Object.entries(status).map(([field, value]) => [
          field,
          counters.includes(field) ? signsIn(value) : value,
        ]),
      );
    const steady = statusOf(object, fields, { ...findings, results: Object.fromEntries(lasting) }, 0);
    return (
      sameData(outline(object.status), outline(steady)) &&
      !sameData(object.status, statusOf(object, fields, findings, 0))
    );
  }

  async #write(object: T, pass: Pass, fields: object, findings: Findings): Promise<boolean> {
    const status = statusOf(object, fields, findings, pass.now);
    if (sameData(object.status, status)) return false;
    await pass.updateStatus(this.#kind, object, status);
    return true;
  }
}

function statusOf(
  object: KubeObject & { status?: CommonStatus },
  fields: object,
  findings: Findings,
  now: number,
): object {
  const moment = momentOf(object, now);
  const conditions = conditionsFor(object.status?.conditions ?? [], { ...findings, ...moment });
  return { ...fields, observedGeneration: moment.generation, conditions };
}

function signsIn(counter: unknown): unknown {
  if (!isRecord(counter)) return Boolean(counter);
  return Object.fromEntries(Object.entries(counter).map(([name, part]) => [name, signsIn(part)]));
}

function problemIn(error: unknown): ConditionResult | undefined {
  if (error instanceof NameTaken) return error.result;
  const isRefusal = error instanceof ApiError && !isRace(error) && [400, 403, 422].includes(error.code);
  return isRefusal ? waiting(FAILED, error.message) : undefined;
}

function asResult({ status, reason, message }: Condition): ConditionResult {
  return status === "True" ? met(reason, message) : waiting(reason, message);
}
