import { createHash } from "node:crypto";

/** A line of JSON for each entry. */
export const textOf = (transcript) =>
  transcript
    .map(
      (entry) =>
        `${JSON.stringify(entry, (_, value) => (value instanceof Error ? `${value.code} ${value.message}` : value))}\n`,
    )
    .join("");

export const digestOf = (transcript) => createHash("sha256").update(textOf(transcript)).digest("hex");
