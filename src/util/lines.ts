const NEWLINE = 0x0a;

export class LineTooLong extends Error {}

/** Splits a stream at line feeds. Node's readline has no limit, and newer versions also split at U+2028, which JSON leaves as it is. */
export class LineSplitter {
  readonly #maxBytes: number;
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** The lines that this chunk finishes. Throws `LineTooLong` as soon as one is. */
  push(chunk: Buffer): string[] {
    const lines: string[] = [];
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      const part = chunk.subarray(start, end < 0 ? undefined : end);
      this.#bytes += part.length;
      if (this.#bytes > this.#maxBytes) throw new LineTooLong(`a line has more than ${this.#maxBytes} bytes`);
      this.#parts.push(part);
      if (end < 0) break;
      lines.push(Buffer.concat(this.#parts).toString());
      [this.#parts, this.#bytes, start] = [[], 0, end + 1];
    }
    return lines;
  }
}
