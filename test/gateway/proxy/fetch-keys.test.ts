import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { fetchKeys } from "../../../src/gateway/proxy/fetch-keys.ts";
import { issueClientCertificates } from "../../support/certificates.ts";
import { newIssuer } from "../../support/gateway/objects.ts";

const { jwks } = newIssuer();
const link = { name: "lo", addresses: ["127.0.0.1"] };

/** An issuer on loopback. `answersAt` gives, by path, a body or a status. */
async function discover(answersAt, more) {
  const { authority, clients } = await issueClientCertificates(["id"], { names: ["localhost"] });
  const server = createServer(clients.id, ({ url: path }, response) => {
    const answer = {
      "/": JSON.stringify({ issuer: url, jwks_uri: `${url}/keys` }),
      "/keys": jwks,
      ...answersAt(url),
    }[path];
    if (typeof answer === "number") response.writeHead(answer, { location: "/" }).end();
    else response.end(answer);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `https://localhost:${server.address().port}`;
  return fetchKeys(
    { url, discoveryOf: url, authorities: authority, ...more },
    link,
    new AbortController().signal,
  );
}

test.for([jwks, `\uFEFF${jwks}\r\n`])("keys are discovered over TLS", async (text) =>
  expect(await discover(() => ({ "/keys": text }))).toMatchObject([{ algorithms: ["ES256"] }]),
);

const naming = (issuer, jwks_uri) => ({ "/": JSON.stringify({ issuer, jwks_uri }) });

test.for([
  [/certificate/, () => ({}), { authorities: undefined }],
  [/another issuer's/, (url) => naming("https://other.example", `${url}/keys`)],
  [/without TLS/, (url) => naming(url, url.replace("https", "http"))],
  [/no OpenID configuration/, (url) => naming(url, "file:///keys")],
  [/status 302/, () => ({ "/keys": 302 })],
  [/^the answer is not a JSON Web Key Set(?!.*private)/, () => ({ "/keys": "private" })],
  [/max size/, () => ({ "/keys": jwks.padEnd(200_000) })],
])("a fetch fails with %s", ([why, answersAt, more]) =>
  expect(discover(answersAt, more)).rejects.toThrow(why),
);
