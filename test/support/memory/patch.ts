import { isRecord } from "../../../src/util/json.ts";

/** RFC 7386. A strategic patch differs only in that it merges conditions by type, which is all that Netloom asks of one. */
export function mergePatch(target, patch, isStrategic = false) {
  if (!isRecord(patch)) return patch;
  const result = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (isStrategic && key === "conditions") result[key] = mergeConditions(result[key], value);
    else result[key] = mergePatch(result[key], value, isStrategic);
  }
  return result;
}

function mergeConditions(conditions = [], patches) {
  const byType = new Map(conditions.map((condition) => [condition.type, condition]));
  for (const patch of patches) byType.set(patch.type, mergePatch(byType.get(patch.type), patch));
  return [...byType.values()];
}
