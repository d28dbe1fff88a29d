import { expect, test } from "vitest";
import { casesIn } from "./cyclonus.ts";

const report = (cases) => `<testsuite name="cyclonus">${cases}</testsuite>`;

test("a case has failed if the report gives it a failure, even an empty one", () => {
  const failed = '<testcase name="b"><failure message="" type=""></failure></testcase>';
  expect(casesIn(report(`<testcase name="a"></testcase>${failed}`))).toEqual([
    { name: "a", passed: true },
    { name: "b", passed: false },
  ]);
  expect(casesIn(report('<testcase name="b"><failure/></testcase>'))).toEqual([{ name: "b", passed: false }]);
  expect(casesIn(report(""))).toEqual([]);
});
