import { posix } from "node:path";
import { unescape } from "node:querystring";
import { HEADER_NAME } from "../../api/attached-policy.ts";
import { normalized } from "../../gateway/translate/matches.ts";
import { UsageError } from "../../util/errors.ts";

/** As a proxy matches it. */
export interface Request {
  url: string;
  scheme: string;
  host: string;
  port: number;
  method: string;
  path: string;
  headers: [string, string][];
  query: [string, string][];
}

export function parseRequest(url: string, method = "GET", headerLines: readonly string[] = []): Request {
  const [, origin = "", path = "", query = ""] = /^(https?:\/\/[^/?#]*)([^?#]*)\??([^#]*)/i.exec(url) ?? [];
  if (!URL.canParse(origin)) throw new UsageError(`"${url}" is no URL such as https://shop.example/api`);
  const { protocol, hostname, port } = new URL(origin);
  const headers = headerLines.map((line): [string, string] => {
    const [, name = "", value = ""] = /^([^:]*):(.*)$/.exec(line) ?? [];
    if (!HEADER_NAME.test(name)) throw new UsageError(`"${line}" is no header such as "Accept: text/html"`);
    return [name.toLowerCase(), value.trim()];
  });
  const host = headers.find(([name]) => name === "host")?.[1].replace(/:\d+$/, "") ?? hostname;
  return {
    url,
    scheme: protocol.slice(0, -1),
    host: host.toLowerCase().replace(/\.+$/, ""),
    port: Number(port) || (protocol === "https:" ? 443 : 80),
    method,
    path: posix.normalize(normalized(path || "/").replace(/\/\.\.?$/, "$&/")),
    headers,
    query: query.split(/[&;]/).map((pair) => {
      const [name = "", ...value] = pair.split("=");
      return [name, unescape(value.join("=").replaceAll("+", " "))];
    }),
  };
}
