/** A failure whose message is all that a person needs. It is shown without a stack trace. */
export class UserError extends Error {}

/** The command line makes no sense. */
export class UsageError extends UserError {}

export class NoKubeconfig extends UserError {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** For a parser whose error would add nothing, or might quote a secret. */
export function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
