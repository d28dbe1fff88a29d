import { z } from "zod";
import { isRecord } from "../../util/json.ts";
import { truncate } from "../../util/text.ts";
import { check, type Manifest } from "./check.ts";
import { readEntries } from "./documents.ts";
import { isKubernetesPolicy, readPolicy, type WrittenPolicy } from "./kubernetes-policy.ts";
import type { Fault } from "./shape.ts";
import type { Source } from "./sources.ts";

export interface Problem {
  file: string;
  line?: number;
  /** Its kind and name, as far as the file gives them. */
  object?: string;
  field?: string;
  message: string;
}

export interface Validation {
  manifests: Manifest[];
  problems: Problem[];
  /** How many objects belong to other projects, and were not checked. */
  skipped: number;
  /** Those of them that are Kubernetes' NetworkPolicies, and what keeps `explain` from reading others. */
  kubernetes: { policies: WrittenPolicy[]; problems: Problem[] };
}

const MAX_PROBLEMS_PER_OBJECT = 100;

export async function validate(sources: AsyncIterable<Source> | Iterable<Source>): Promise<Validation> {
  const result: Validation = {
    manifests: [],
    problems: [],
    skipped: 0,
    kubernetes: { policies: [], problems: [] },
  };
  for await (const source of sources) {
    const { file } = source;
    if ("problem" in source) {
      result.problems.push({ file, message: source.problem });
      continue;
    }
    for (const entry of readEntries(source.text)) {
      if ("problem" in entry) {
        result.problems.push({ file, line: entry.line, message: entry.problem });
        continue;
      }
      const { manifest, faults } = check(entry.value);
      if (manifest) result.manifests.push(manifest);
      else if (faults.length === 0) result.skipped++;
      const located = (some: readonly Fault[]): Problem[] =>
        some.slice(0, MAX_PROBLEMS_PER_OBJECT).map(({ path, message }) => {
          const field = truncate(z.core.toDotPath(path), 400) || undefined;
          return { file, line: entry.lineOf(path), object: nameOf(entry.value), field, message };
        });
      result.problems.push(...located(faults));
      if (!isKubernetesPolicy(entry.value)) continue;
      const read = readPolicy(entry.value);
      if (read.policy) result.kubernetes.policies.push(read.policy);
      result.kubernetes.problems.push(...located(read.faults));
    }
  }
  return result;
}

function nameOf(value: unknown): string | undefined {
  if (!isRecord(value)) return undefined;
  const words = [value.kind, isRecord(value.metadata) && value.metadata.name];
  return truncate(words.filter((word) => typeof word === "string").join(" "), 100) || undefined;
}

/** In the form that editors and CI systems turn into links. */
export function describeProblem({ file, line, object, field, message }: Problem): string {
  return [line ? `${file}:${line}` : file, object, field, message].filter(Boolean).join(": ");
}
