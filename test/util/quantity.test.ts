import { expect, test } from "vitest";
import { canonicalQuantity } from "../../src/util/quantity.ts";

test.for([
  ["0.0", "0"],
  ["0.5", "500m"],
  ["100m", "100m"],
  ["2000m", "2"],
  ["1.25", "1250m"],
  ["1000", "1k"],
  ["1024Mi", "1Gi"],
  ["1.5Gi", "1536Mi"],
  ["0.5Ki", "512"],
  ["1.5G", "1500M"],
  ["2000M", "2G"],
])("%s is stored as %s", ([text, stored]) => {
  expect(canonicalQuantity(text)).toBe(stored);
});
