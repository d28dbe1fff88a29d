export interface Result {
  measure: string;
  /** One value for each round. The median is what counts. */
  rounds: number[];
  target?: { atLeast: number } | { atMost: number };
}

export const ROUNDS = 3;

export function percentile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(Math.ceil(share * sorted.length) - 1, 0)] ?? Number.NaN;
}

export function isMet({ rounds, target }: Result): boolean {
  const median = percentile(rounds, 0.5);
  return !target || ("atLeast" in target ? median >= target.atLeast : median <= target.atMost);
}

/** A Markdown table, ready for the docs. */
export function render(results: readonly Result[]): string {
  const hasRounds = results.some(({ rounds }) => rounds.length > 1);
  const header = hasRounds ? ["Measure", "Median", "Rounds", "Target"] : ["Measure", "Figure", "Target"];
  const rows = results.map((result) => {
    const { measure, rounds, target } = result;
    const goal = target && ("atLeast" in target ? `at least ${target.atLeast}` : `at most ${target.atMost}`);
    const verdict = goal ? `${goal}: ${isMet(result) ? "met" : "MISSED"}` : "";
    const figures = [figure(percentile(rounds, 0.5)), ...(hasRounds ? [rounds.map(figure).join(", ")] : [])];
    return [measure, ...figures, verdict];
  });
  const [first, ...others] = [header, ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return [first, `${"|---".repeat(header.length)}|`, ...others].join("\n");
}

function figure(value: number): string {
  return value.toFixed(Number.isInteger(value) || value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

/** A figure from a single run. */
export function single(measure: string, value: number, atMost?: number): Result {
  return { measure, rounds: [value], target: atMost === undefined ? undefined : { atMost } };
}
