import { expect } from "vitest";
import { Instance } from "../../src/api/instance.ts";
import { Node } from "../../src/api/node.ts";
import { test } from "../support/memory/world.ts";
import { awayFrom, boundNode, instance, labelled, nodes, onNodes } from "../support/placement.ts";

const web = { app: "web" };

test("node affinity has Kubernetes' meaning", async ({ world }) => {
  await nodes(world, { n1: { cores: "4" }, n2: { cores: "16", gpu: "yes" }, n3: { cores: "many" } });
  const cases = [
    [[labelled("cores", "In", "many")], "n3"],
    [[labelled("cores", "NotIn", "4", "many")], "n2"],
    [[labelled("gpu", "Exists")], "n2"],
    [
      [
        {
          matchExpressions: [
            { key: "gpu", operator: "DoesNotExist" },
            { key: "cores", operator: "NotIn", values: ["4"] },
          ],
        },
      ],
      "n3",
    ],
    [[labelled("cores", "Gt", "8")], "n2"],
    [[labelled("cores", "Lt", "8")], "n1"],
    [[{}, { matchFields: [{ key: "metadata.name", operator: "In", values: ["n3"] }] }], "n3"],
  ];
  for (const [at, [terms, expected]] of cases.entries()) {
    await instance(world, `i${at}`, { affinity: onNodes(...[terms].flat()) });
    expect(await boundNode(world, `i${at}`), JSON.stringify(terms)).toBe(expected);
  }
});

test("one that fits nowhere counts the Nodes for each cause, and is bound when a Node changes", async ({
  world,
}) => {
  await nodes(world, { n1: "a", n2: "a", n3: "b" });
  await world.edit(Node, "n3", { unschedulable: true });
  await instance(world, "picky", { affinity: onNodes(labelled("gpu", "Exists")) });
  const message = /0 of 3 Nodes fit: 2 not matching its node affinity, 1 unschedulable/;
  await world.expectCondition(Instance, "picky", "Scheduled", "Unschedulable", message);
  await expect.poll(() => world.events("picky")).toContain("Warning Unschedulable");

  await world.label(Node, "n2", { gpu: "yes" });
  expect(await boundNode(world, "picky")).toBe("n2");
  await world.expectCondition(Instance, "picky", "Scheduled", true);
});

test("anti-affinity works both ways, within a namespace, and ends with its cause", async ({ world }) => {
  await nodes(world, { n1: "a", n2: "a" });
  await instance(world, "loner", { affinity: awayFrom(web) });
  await boundNode(world, "loner");
  const stranger = `${await world.newNamespace()}/web`;
  await instance(world, stranger, {}, web);
  await boundNode(world, stranger);

  await instance(world, "web", {}, web);
  await world.expectCondition(
    Instance,
    "web",
    "Scheduled",
    "Unschedulable",
    /2 ruled out by the anti-affinity of placed/,
  );
  await world.remove(Instance, "loner");
  await boundNode(world, "web");
  await instance(world, "loner", { affinity: awayFrom(web) });
  await world.expectCondition(
    Instance,
    "loner",
    "Scheduled",
    "Unschedulable",
    /2 ruled out by its anti-affinity/,
  );
});
