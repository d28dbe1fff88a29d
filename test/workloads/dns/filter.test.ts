import * as dns from "dns-packet";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { freePorts } from "../../../src/lab/ports.ts";
import { answer } from "../../../src/workloads/dns/filter.ts";
import { domainIn, isVisible } from "../../../src/workloads/dns/names.ts";
import { serveDns } from "../../../src/workloads/dns/server.ts";
import { exchange } from "../../../src/workloads/dns/wire.ts";
import { seeded } from "../../support/property.ts";

const domain = "cluster.local";
const visibility = { namespaces: ["shop"], services: ["default/kubernetes"] };
const [OWN, OTHERS] = ["shop", "bank"].map((namespace) => `db.${namespace}.svc.${domain}`);

test.for([
  [OWN, true],
  [`db-0.${OWN}.`, true],
  [`_sql._tcp.${OWN}`, true],
  [`10-244-1-2.shop.pod.${domain}`, true],
  [`kubernetes.default.svc.${domain}`, true],
  [`ns.dns.${domain}`, true],
  ["db.bank.svc.example.com", true],
  [OTHERS, false],
  ["DB.Bank.SVC.Cluster.Local", false],
  [`bank.svc.${domain}`, false],
  [`other.default.svc.${domain}`, false],
  [`kubernetes.default.pod.${domain}`, false],
  [`any.any.svc.${domain}`, false],
  [`db.bank.*.${domain}`, false],
  ["db.bank.svc.clusterset.local", false],
])("whether %s is visible", ([name, expected]) => {
  expect(isVisible(name, domain, visibility)).toBe(expected);
});

test.for([
  ["search shop.svc.cluster.local svc.cluster.local cluster.local\nnameserver 10.96.0.10\n", "cluster.local"],
  ["nameserver 10.96.0.10\nsearch a.svc.K8s.Example. svc.K8s.Example.", "k8s.example"],
  ["search example.com\n", undefined],
])("the domain in %j", ([text, expected]) => {
  expect(domainIn(text)).toBe(expected);
});

const queryFor = (name, type = "A") =>
  dns.encode({ id: 7, flags: dns.RECURSION_DESIRED, questions: [{ name, type }] });
const replyWith = (more) => async (query) => dns.encode({ ...dns.decode(query), type: "response", ...more });
const ask = (query, forward, who = visibility) =>
  answer(query, { domain, visibility: async () => who, forward });
const address = (name) => ({ name, type: "A", data: "10.96.0.5" });
const REVERSE = "5.0.96.10.in-addr.arpa";

test.for([
  ["its own Service", OWN, "A", { answers: [address(OWN)] }, "NOERROR"],
  ["another tenant's", OTHERS, "A", { answers: [address(OTHERS)] }, "NXDOMAIN"],
  [
    "an outside alias of another tenant's",
    "db.example",
    "A",
    { answers: [{ name: "db.example", type: "CNAME", data: OTHERS }] },
    "NXDOMAIN",
  ],
  ["its own address", REVERSE, "PTR", { answers: [{ name: REVERSE, type: "PTR", data: OWN }] }, "NOERROR"],
  [
    "another tenant's address",
    REVERSE,
    "PTR",
    { answers: [{ name: REVERSE, type: "PTR", data: OTHERS }] },
    "NXDOMAIN",
  ],
  ["the whole zone", domain, "AXFR", { answers: [address(OWN)] }, "REFUSED"],
])("a query for %s", async ([, name, type, upstream, rcode]) => {
  const reply = dns.decode(await ask(queryFor(name, type), replyWith(upstream)));
  expect(reply).toMatchObject({ id: 7, rcode, questions: [{ name }] });
  expect(reply.answers.length + reply.additionals.length).toBe(rcode === "NOERROR" ? 1 : 0);
});

test("a hidden address and an unused one get the very same reply", async () => {
  const soa = { name: "in-addr.arpa", type: "SOA", data: { mname: "ns", rname: "admin" } };
  const replies = [
    { flags: 3, authorities: [soa] },
    { answers: [{ name: REVERSE, type: "PTR", data: OTHERS }] },
  ].map((upstream) => ask(queryFor(REVERSE, "PTR"), replyWith(upstream)));
  const [unused, hidden] = await Promise.all(replies);
  expect(hidden).toEqual(unused);
});

test("a name that leads to another tenant's Service reads like one that leads to no Service", async () => {
  const soa = { name: domain, type: "SOA", data: { mname: "ns", rname: "admin" } };
  const replies = [
    { flags: dns.AUTHORITATIVE_ANSWER, authorities: [soa] },
    { answers: [{ name: OWN, type: "CNAME", data: OTHERS }, address(OTHERS)] },
    { answers: [address(OWN)], additionals: [address(OTHERS)] },
  ].map((upstream) => ask(queryFor(OWN), replyWith(upstream)));
  const [dangling, ...hidden] = await Promise.all(replies);
  expect(dns.decode(dangling)).toMatchObject({ rcode: "NOERROR", answers: [], additionals: [] });
  expect(hidden).toEqual([dangling, dangling]);
});

test("a stranger is refused, and a failure of cluster DNS is passed on as one", async () => {
  const broken = () => Promise.reject(new Error("no reply"));
  const replies = await Promise.all([ask(queryFor(OWN), broken, null), ask(queryFor(OWN), broken)]);
  expect(replies.map((reply) => dns.decode(reply).rcode)).toEqual(["REFUSED", "SERVFAIL"]);
});

test("no damage to a query gets another tenant's Service out", async () => {
  const query = queryFor(OTHERS);
  const damage = fc.array(fc.tuple(fc.nat(query.length - 1), fc.nat(255)), { maxLength: 4 });
  const tellsAll = async () => dns.encode({ type: "response", answers: [address(OTHERS)] });
  const keepsIt = async (changes) => {
    const damaged = Buffer.from(query);
    for (const [at, byte] of changes) damaged[at] = byte;
    const reply = await ask(damaged, tellsAll).catch(() => undefined);
    expect(reply?.includes(Buffer.from([10, 96, 0, 5])) ?? false).toBe(false);
  };
  await fc.assert(fc.asyncProperty(damage, keepsIt), seeded(2000));
});

test.for(["udp", "tcp"])(
  "a query passes through the server over %s, and one that is none stops nothing",
  async (protocol) => {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const host = "127.0.0.1";
    // A port that the kernel picks for UDP may be taken for TCP.
    const [upstream, filter] = (await freePorts(2)).map((port) => ({ host, port }));
    const reply = async (query) =>
      dns.encode({ id: 7, type: "response", answers: [address(dns.decode(query).questions[0].name)] });
    await serveDns(host, upstream.port, reply, stop.signal);
    const clients = [];
    const handle = (query, client, by) => {
      clients.push([client, by]);
      return ask(query, (bytes) => exchange(by, upstream, bytes));
    };
    await serveDns(host, filter.port, handle, stop.signal);

    await expect(exchange("tcp", filter, Buffer.from("nonsense"))).rejects.toThrow(/sent no reply/);
    const replies = await Promise.all(
      [OWN, OTHERS].map((name) => exchange(protocol, filter, queryFor(name))),
    );
    expect(replies.map((one) => dns.decode(one).rcode)).toEqual(["NOERROR", "NXDOMAIN"]);
    expect(clients.slice(1)).toEqual([
      [host, protocol],
      [host, protocol],
    ]);
  },
);
