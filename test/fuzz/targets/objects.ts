// Text that people write into objects.

import assert from "node:assert/strict";
import { isIP } from "node:net";
import * as fc from "fast-check";
import { NetworkPolicy } from "../../../src/api/network-policy.ts";
import { Runtime } from "../../../src/api/runtime.ts";
import { GRANTED_TO, granteesOf } from "../../../src/network/grantees.ts";
import { canonicalName, matchesName } from "../../../src/network/policy/domain-names.ts";
import { canonicalQuantity } from "../../../src/util/quantity.ts";
import { podAnnotations, readAnnotations, serviceAnnotations } from "../../../src/workloads/annotations.ts";
import { clusterServicesOf } from "../../../src/workloads/cluster-services.ts";
import { fuzz, jsonNear, textNear } from "../support.ts";

const isName = (text) => /^[a-z\d][-a-z\d.]{0,252}$/.test(text);
/** For each annotation a valid text, and what must hold of any value that is accepted. */
const ANNOTATIONS = {
  network: ["prod", isName],
  subnet: ["zone-a", isName],
  ips: ["10.0.0.1, fd00::1", (ips) => new Set([0, ...ips.map((ip) => isIP(ip))]).size === ips.length + 1],
  "public-ip": ["a,b", (names) => names.length <= 2 && names.every(isName)],
  "cluster-access": ["true", (value, text) => text === String(value)],
  "cluster-ports": [
    "80, 9090",
    (ports) => ports.every((port) => Number.isInteger(port) && port > 0 && port < 65_536),
  ],
  "health-path": ["/ready?x=1", (path) => /^\/[!-~]*$/.test(path)],
};
const annotation = fc
  .constantFrom(...Object.keys(ANNOTATIONS))
  .chain((name) =>
    fc.tuple(fc.constant(name), textNear(fc.constant(ANNOTATIONS[name][0]), ",.:/ -09aA\n\0%")),
  );

const SCALES = {
  m: 1n,
  "": 10n ** 3n,
  k: 10n ** 6n,
  M: 10n ** 9n,
  G: 10n ** 12n,
  T: 10n ** 15n,
  P: 10n ** 18n,
  E: 10n ** 21n,
};
function millionthsOf(quantity) {
  const [, whole, fraction = "", suffix] = /^(\d+)(?:\.(\d+))?(\D*)$/.exec(quantity);
  const scale = SCALES[suffix] ?? 1000n * 1024n ** BigInt(" KMGTPE".indexOf(suffix[0]));
  return BigInt(whole + fraction.padEnd(3, "0")) * scale;
}
const quantity = fc
  .tuple(fc.nat(), fc.constantFrom("", ".5", ".001"), fc.constantFrom("", "m", "k", "G", "Ki", "Gi"))
  .map((parts) => parts.join(""));

const domainName = textNear(
  fc.constantFrom("api.example.com", "*.example.com", "*.Example.com."),
  '*.-_aAK\u212a\n" ',
);
const accepts = (kind, spec) => kind.schema.safeParse({ metadata: { name: "a" }, spec }).success;
const policyFor = (name) => ({
  networkRef: { name: "prod" },
  networkInterfaceSelector: {},
  egress: [{ to: [{ domainNames: [name] }] }],
});
assert(accepts(NetworkPolicy, policyFor("a.example")));

export const properties = {
  "an annotation gives a sound value, or a short and printable problem": fuzz(
    1000,
    annotation,
    ([name, text]) => {
      const key = `netloom.dev/${name}`;
      const schema = name === "health-path" ? serviceAnnotations : podAnnotations;
      const { values, problems } = readAnnotations(schema, {
        kind: "Pod",
        metadata: { annotations: { [key]: text } },
      });
      if (values) return assert(problems.length === 0 && ANNOTATIONS[name][1](values[key], text));
      assert(problems.length > 0 && text !== ANNOTATIONS[name][0]);
      for (const { message } of problems) assert.match(message, /^\P{Cc}{1,1000}$/u);
    },
  ),

  "a quantity that is accepted keeps its amount, up to a byte, and then its form": fuzz(
    500,
    textNear(quantity, "0159.mkKMGi-e"),
    (text) => {
      if (!["cpu", "memory"].some((name) => accepts(Runtime, { resources: { limits: { [name]: text } } })))
        return;
      const canonical = canonicalQuantity(text);
      const added = millionthsOf(canonical) - millionthsOf(text);
      assert(added >= 0n && added < (text.endsWith("i") ? 1_000_000n : 1n), canonical);
      assert.equal(canonicalQuantity(canonical), canonical);
    },
  ),

  "a domain name that is accepted is plain text, and matches by whole labels": fuzz(
    800,
    fc.tuple(
      domainName,
      fc.constantFrom("api.example.com", "a.b.example.com", "example.com", "badexample.com"),
    ),
    ([pattern, name]) => {
      if (!accepts(NetworkPolicy, policyFor(pattern))) return;
      assert.match(pattern, /^(\*\.)?[-\w.]+$/);
      const [wanted, labels] = [canonicalName(pattern).split("."), name.split(".")];
      const fixed = wanted[0] === "*" ? wanted.slice(1) : wanted;
      const fits = fixed === wanted ? labels.length === fixed.length : labels.length > fixed.length;
      const expected = fits && labels.slice(-fixed.length).join() === fixed.join();
      assert.equal(matchesName(canonicalName(pattern), name), expected);
    },
  ),

  "a namespace opens only the cluster's Services that it names": fuzz(
    300,
    textNear(fc.constant("monitoring/otel, kube-system/registry"), ",/ *.aA\n"),
    (text) => {
      const metadata = {
        name: "shop",
        labels: { "netloom.dev/network": "prod" },
        annotations: { "netloom.dev/cluster-services": text },
      };
      for (const key of clusterServicesOf({ metadata }, []) ?? [])
        assert(/^[-a-z\d]+\/[-a-z\d]+$/.test(key) && text.includes(key), key);
    },
  ),

  "a record of grantees counts only for the object that it names": fuzz(
    300,
    jsonNear(fc.constantFrom("own", "other").map((grant) => ({ grant, namespaces: { shop: "uid" } }))),
    (text) => {
      const found = granteesOf({ metadata: { uid: "own", annotations: { [GRANTED_TO]: text } } });
      if (found.size > 0) assert.equal(JSON.parse(text).grant, "own");
      assert([...found.values()].every((uid) => typeof uid === "string"));
    },
  ),
};
