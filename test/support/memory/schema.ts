import { isRecord } from "../../../src/util/json.ts";

/** Drops unknown fields and nulls, fills in defaults, and sorts keys, as the API server does with a custom resource. */
export function conform(schema, value) {
  if (Array.isArray(value)) return value.map((item) => conform(schema.items, item));
  if (!isRecord(value)) return value;
  const { properties = {}, additionalProperties } = schema;
  const result = {};
  for (const key of Object.keys({ ...properties, ...value }).sort()) {
    const field = Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    const member = value[key] ?? field?.default;
    if (field && member !== undefined) result[key] = conform(field, member);
  }
  return result;
}
