// The only ways in which a user's text gets into a configuration. None of them leaves a character that HAProxy reads.

import { digest } from "../../util/hash.ts";

/** To compare with a sample that has gone through the converter `hex`, or with `-m bin`. */
export const hex = (text: string, encoding?: "latin1"): string =>
  Buffer.from(text, encoding).toString("hex").toUpperCase();

/** Gives the text, where a log format is expected. */
export function literal(text: string): string {
  return text === "" ? "" : `%[str(${Buffer.from(text).toString("base64")}),b64dec]`;
}

/** An HTTP token as a word of its own. */
export function token(name: string): string {
  return name.replace(/[^\w-]/g, (character) => `\\x${hex(character)}`);
}

/** An HTTP token as the argument of a fetch, which is parsed a second time. */
export function argument(name: string): string {
  return token(name.replaceAll("'", "\\'"));
}

export function section(heading: string, lines: readonly string[]): string {
  return [heading, ...lines.map((line) => `  ${line}`)].join("\n");
}

/** The files that a configuration names. Each is named after its content, so a running process never sees one change. */
export class Files {
  readonly byName = new Map<string, string>();

  /** The exception: certificates that are renewed under one name, since a reload ends long connections. */
  readonly renewable = new Map<string, string>();

  readonly sockets = new Set<string>();

  /** The address of a socket in HAProxy's folder. */
  addSocket(...subject: unknown[]): string {
    const name = `${digest(...subject)}.sock`;
    this.sockets.add(name);
    return `unix@${name}`;
  }

  readonly scripts = new Set<string>();

  addScript(lua: string): void {
    this.scripts.add(this.add(lua, "lua"));
  }

  addRenewable(subject: string, pem: string): string {
    const name = `${digest(subject)}.pem`;
    this.renewable.set(name, pem);
    return name;
  }

  add(content: string, suffix: string): string {
    const name = `${digest(content)}.${suffix}`;
    this.byName.set(name, content);
    return name;
  }

  addMap(entries: Iterable<readonly [string | number, string | number]>): string {
    return this.add([...entries].map(([key, value]) => `${key} ${value}\n`).join(""), "map");
  }
}
