// Kubeconfigs, manifests, logs and the arguments of commands.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { scrub } from "../../../src/inspect/bundle/scrub.ts";
import { parseQuestion, spell } from "../../../src/inspect/explain/question.ts";
import { parseRequest } from "../../../src/inspect/explain-url/request.ts";
import { validate } from "../../../src/inspect/manifests/validate.ts";
import { parseMoment } from "../../../src/inspect/whois-past.ts";
import { selfContainedAccess } from "../../../src/kube/kubeconfig.ts";
import { UsageError, UserError } from "../../../src/util/errors.ts";
import { GOOD } from "../../api/manifests.ts";
import { fuzz, misshapen, textNear, unless } from "../support.ts";

const yamlNear = (valid) =>
  fc.oneof(
    misshapen(valid).map((value) => stringify(value) ?? ""),
    textNear(
      valid.map((value) => stringify(value)),
      ":-\n\t []{}&*!|>#'\"%?<,\\",
    ),
  );

const TOKEN = "hunter2hunter2";
const kubeconfig = (user) => ({
  "current-context": "a",
  contexts: [{ name: "a", context: { cluster: "a", user: "a", namespace: "shop" } }],
  clusters: [{ name: "a", cluster: { server: "https://cluster.example" } }],
  users: [{ name: "a", user }],
});
const USERS = [
  { token: TOKEN },
  { token: TOKEN },
  { exec: { command: "true" } },
  { "client-key": "key.pem" },
];
const WITH_TOKEN = stringify(kubeconfig(USERS[0]));

const manifest = fc.oneof(
  fc.constantFrom(...GOOD).map(([kind, spec, , name = "a"]) => ({
    apiVersion: "netloom.dev/v1alpha1",
    kind,
    metadata: { name },
    spec,
  })),
  fc.constant({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: "a" },
    spec: {
      podSelector: {},
      ingress: [{ from: [{ ipBlock: { cidr: "10.0.0.0/8" } }], ports: [{ port: 80 }] }],
    },
  }),
);
const laughs = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`);

export const properties = {
  "another cluster's kubeconfig names no file or program, and its errors quote no token": fuzz(
    400,
    yamlNear(fc.constantFrom(...USERS).map(kubeconfig)),
    (text) => {
      let access;
      try {
        access = selfContainedAccess(text);
      } catch (error) {
        assert(error instanceof UserError && text !== WITH_TOKEN, error);
        return assert(!error.message.includes("hunter2"), error.message);
      }
      const { cluster, user, namespace } = access;
      assert(
        ![cluster.caFile, user.exec, user.authProvider, user.keyFile, user.certFile, user.tokenFile].some(
          Boolean,
        ),
      );
      assert(URL.canParse(cluster.server));
      assert([namespace, user.token ?? ""].every((one) => typeof one === "string"));
    },
    [
      ...["*", "|", "[] "].map((slip) => WITH_TOKEN.replace(TOKEN, slip + TOKEN)),
      WITH_TOKEN.replace(TOKEN, `[${TOKEN}]`),
      WITH_TOKEN.replace("https:", ""),
    ],
  ),

  "a manifest is sound, or has problems on lines of its file": fuzz(
    300,
    yamlNear(manifest),
    async (text) => {
      const { manifests, problems, kubernetes } = await validate([{ file: "a.yaml", text }]);
      const lines = text.split(/\r\n?|\n/).length;
      for (const { line, message } of [...problems, ...kubernetes.problems]) {
        assert(line >= 1 && line <= lines);
        assert.doesNotMatch(message, /Cannot read prop|is not a function|is not iterable|call stack/);
      }
      for (const { kind, metadata, spec } of manifests) kind.schema.parse({ metadata, spec });
    },
    [["a0: &a0 x", ...laughs].join("\n"), "[".repeat(100_000), "a: &a [*a]", "a: &a {<<: *a}"],
  ),

  "a bundle's text loses a credential, whatever stands around it": fuzz(
    300,
    fc.tuple(
      fc.string({ unit: fc.constantFrom("://", "@", "?", "/", '"', " ", "\n", "a", "eyJ", ".") }),
      fc.constantFrom(
        `https://me:${TOKEN}@a.example`,
        `https://a.example/?k=${TOKEN}`,
        `Bearer ${TOKEN}`,
        `token=${TOKEN}`,
      ),
    ),
    ([noise, credential]) => assert(!scrub(`${noise} ${credential} ${noise}`).includes(TOKEN)),
    // An expression that backtracks would not finish these.
    ["/", "eyJ", "://", "-----BEGIN "].map((unit) => [unit.repeat(20_000), `token=${TOKEN}`]),
  ),

  "a question is wrong usage, or reads the same when it is spelled again": fuzz(
    600,
    textNear(fc.constantFrom("db:80", "shop/svc/db:53/udp", "[fd00::1]:80", "10.0.0.1/icmp"), "/:[].09aA-\n"),
    (text) => {
      const question = unless(UsageError, () => parseQuestion("web", text));
      if (!question) return;
      const { to, port, protocol } = question;
      assert.deepEqual(parseQuestion("web", `[${spell(to)}]${port ? `:${port}` : ""}/${protocol}`), question);
    },
  ),

  "a URL is wrong usage, or gives a port and a path without dot segments": fuzz(
    600,
    textNear(fc.constant("https://a.example:8443/a/../b%2e/./c?x=%41&y"), "/.%:?#@[]\\2eE é"),
    (url) => {
      const request = unless(UsageError, () => parseRequest(url));
      if (!request) return;
      assert(request.port > 0 && request.port < 65_536 && request.path.startsWith("/"));
      assert.doesNotMatch(request.path, /\/\.\.?(\/|$)/);
    },
  ),

  "a time is wrong usage, or a moment in the past": fuzz(
    600,
    textNear(
      fc.constantFrom("2030-01-31T14:05:09.5Z", "2030-02-28 15:05 +01:00", "Thu, 31 Jan 2030 14:05:09 GMT"),
      "0139:-+. Z",
    ),
    (text) => {
      const now = Date.UTC(2031, 0);
      const moment = unless(UsageError, () => parseMoment(text, now));
      if (moment) assert(moment.at <= now && moment.spanMs >= 1 && moment.spanMs <= 60_000);
    },
  ),
};
