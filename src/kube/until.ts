import { type Collections, type Reader, Tracker } from "./reader.ts";

/** For code outside a pass: runs `probe` again whenever what it read changes. Gives its first result, or none if the signal aborts. */
export async function until<T>(
  cache: Collections,
  signal: AbortSignal,
  probe: (read: Reader<unknown>) => T | undefined | false,
): Promise<T | undefined> {
  let wake = (): void => undefined;
  const onChange = (): void => wake();
  const read = new Tracker(cache, onChange, "");
  signal.addEventListener("abort", onChange);
  try {
    for (;;) {
      read.forget();
      const result = probe(read);
      if (result || signal.aborted) return result || undefined;
      await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    read.forget();
    signal.removeEventListener("abort", onChange);
  }
}
