import { expect, test } from "vitest";
import { clusterServicesOf } from "../../src/workloads/cluster-services.ts";
import { annotated } from "../support/workloads.ts";

const [DNS, API] = ["kube-system/kube-dns", "default/kubernetes"];
const namespaceWith = (labels, listed) => ({
  metadata: { labels: annotated(labels), annotations: listed && annotated({ "cluster-services": listed }) },
});

test.for([
  [{}, undefined, undefined, [DNS]],
  [{}, undefined, true, [DNS, API]],
  [{ network: "prod" }, undefined, undefined, [DNS, API]],
  [{ network: "prod" }, undefined, false, [DNS]],
  [{ network: "prod" }, " a/b,\r\n c/d, ", undefined, [DNS, API, "a/b", "c/d"]],
])("a Pod under the labels %j, the list %j and api-access %s", ([labels, listed, apiAccess, expected]) => {
  expect(clusterServicesOf(namespaceWith(labels, listed), [DNS, API], apiAccess)).toEqual(expected);
});

test.for(["otel", "a/b;c/d", "a/b,".repeat(33)])("the list %j cannot be read", (listed) => {
  expect(clusterServicesOf(namespaceWith({}, listed), [])).toBeUndefined();
});
