import { expect, test } from "vitest";
import { resolvConf } from "../../src/lab/kubelet/resolver.ts";

const SEARCH = "search shop.svc.cluster.local svc.cluster.local cluster.local";
const CLUSTER = `${SEARCH}\nnameserver 10.96.0.10\noptions ndots:5\n`;
const NODE = "search .\nnameserver 127.0.0.1\n";
const dnsConfig = {
  nameservers: ["10.0.0.2"],
  searches: ["corp.test"],
  options: [{ name: "ndots", value: "1" }, { name: "edns0" }],
};

test.for([
  [{ dnsPolicy: "ClusterFirst" }, CLUSTER],
  [{ dnsPolicy: "ClusterFirstWithHostNet", hostNetwork: true }, CLUSTER],
  [{ dnsPolicy: "ClusterFirst", hostNetwork: true }, NODE],
  [{ dnsPolicy: "Default" }, NODE],
  [{ dnsPolicy: "None", dnsConfig }, "search corp.test\nnameserver 10.0.0.2\noptions ndots:1 edns0\n"],
  [
    { dnsPolicy: "ClusterFirst", dnsConfig },
    `${SEARCH} corp.test\nnameserver 10.96.0.10\nnameserver 10.0.0.2\noptions ndots:1 edns0\n`,
  ],
])("the resolv.conf for %j", ([spec, text]) => {
  expect(resolvConf("shop", spec, "10.96.0.10")).toBe(text);
});
