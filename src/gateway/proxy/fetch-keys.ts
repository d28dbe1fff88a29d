// Fetches an issuer's keys through the Network.

import { lookup } from "node:dns/promises";
import type { Socket } from "node:net";
import { Agent, buildConnector, request } from "undici";
import { z } from "zod";
import { MAX_JWKS_LENGTH } from "../../api/auth-policy.ts";
import { attempt, UserError } from "../../util/errors.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { Link } from "../haproxy/binds.ts";
import type { KeySource, SigningKey } from "../model.ts";
import { isWebAddress, MAX_FETCHED_KEYS, signingKeysOf } from "../policy/jwks.ts";
import { dial } from "./link-sockets.ts";

const TIMEOUT_MS = 10_000;
const MAX_ADDRESSES = 4;

const configuration = z.object({ issuer: z.string(), jwks_uri: z.string().refine(isWebAddress) });

/** Errors quote nothing of a response, since their text reaches the policy's owner. */
export async function fetchKeys(source: KeySource, link: Link, stop: AbortSignal): Promise<SigningKey[]> {
  const dispatcher = new Agent({
    connect: connectorFor(link, source.authorities),
    maxResponseSize: MAX_JWKS_LENGTH,
  });
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const get = async (url: string): Promise<string> => {
    const signal = AbortSignal.any([stop, timeout]);
    const { statusCode, body } = await request(url, {
      dispatcher,
      signal,
      headers: { accept: "application/json" },
    });
    if (statusCode === 200) return body.text();
    await body.dump();
    throw new UserError(`the answer had status ${statusCode}`);
  };
  try {
    const first = await get(source.url);
    const keys = signingKeysOf(
      source.discoveryOf ? await get(keysAddressIn(first, source)) : first,
      MAX_FETCHED_KEYS,
    );
    if (Array.isArray(keys)) return keys;
    throw new UserError(`the answer ${keys.problem}`);
  } finally {
    await dispatcher.destroy();
  }
}

export function keysAddressIn(json: string, { url, discoveryOf }: KeySource): string {
  const found = configuration.safeParse(attempt((): unknown => JSON.parse(json))).data;
  if (!found) throw new UserError("the answer is no OpenID configuration");
  if (found.issuer !== discoveryOf) throw new UserError("the OpenID configuration is another issuer's");
  if (url.startsWith("https:") && !found.jwks_uri.startsWith("https:"))
    throw new UserError("the OpenID configuration has a jwks_uri without TLS");
  return found.jwks_uri;
}

function connectorFor(link: Link, ca: string | undefined): buildConnector.connector {
  const secure = buildConnector({ ca });
  return (options, callback) => {
    const isSecure = options.protocol === "https:";
    dialHost(link, options.hostname, Number(options.port) || (isSecure ? 443 : 80)).then(
      (httpSocket) => (isSecure ? secure({ ...options, httpSocket }, callback) : callback(null, httpSocket)),
      (error: Error) => callback(error, null),
    );
  };
}

async function dialHost(link: Link, host: string, port: number): Promise<Socket> {
  const families = link.addresses.map(familyOfText);
  const found = (await lookup(host, { all: true })).filter(({ address }) =>
    families.includes(familyOfText(address)),
  );
  let failure: unknown = new UserError(`${host} has no address of the Network's families`);
  for (const { address } of found.slice(0, MAX_ADDRESSES)) {
    try {
      return await dial(link, { ip: address, port });
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
