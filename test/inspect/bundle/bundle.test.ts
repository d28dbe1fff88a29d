import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeArchive } from "../../../src/inspect/bundle/archive.ts";
import { Contents } from "../../../src/inspect/bundle/contents.ts";
import { keep } from "../../../src/inspect/bundle/fields.ts";
import { Lister } from "../../../src/inspect/bundle/lister.ts";
import { scrub } from "../../../src/inspect/bundle/scrub.ts";
import { scratchDir } from "../../support/scratch.ts";

test.for([
  ["via http://me:p@ss/w@proxy.example:3128 now", "via http://[removed]@proxy.example:3128 now"],
  ['{"url":"https://a.example/keys?sig=abc"}', '{"url":"https://a.example/keys?[removed]"}'],
  ["/healthz?key=abc", "/healthz?[removed]"],
  ["Authorization: Bearer abcdefgh.ijk", "Authorization: Bearer [removed]"],
  ['{"error":"{\\"token\\":\\"abc\\"}"}', '{"error":"{\\"token\\":\\"[removed]\\"}"}'],
  ["client-key-data: abc=", "client-key-data: [removed]"],
  ["got eyJhbGciOi.eyJzdWIi.c2ln.", "got [removed]."],
  ["AKIAIOSFODNN7EXAMPLE is invalid", "[removed] is invalid"],
  ["a -----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY----- b", "a [removed] b"],
  ["cut off: -----BEGIN PRIVATE KEY-----\nabc", "cut off: [removed]"],
  ["Secret shop/tls has no key; did you mean tls.key?", undefined],
  [`password: "correct horse" ok`, `password: "[removed]" ok`],
  ["password = hunter2 ok", "password = [removed] ok"],
  ["registry.example/app@sha256:abc at https://10.0.0.1:443/api", undefined],
])("scrubbing %j", ([text, expected = text]) => {
  expect(scrub(text)).toBe(expected);
});

test("a field that is not named, or has another form than expected, is left out", () => {
  const value = { list: [{ a: 1, b: 2 }], map: "text", constructor: 3, later: 4 };
  expect(keep(value, { list: { a: true }, map: { a: true } })).toEqual({ list: [{ a: 1 }] });
});

test("files stay within the limits for each and for all, and each loss is recorded", () => {
  const contents = new Contents({ file: 4, total: 6 });
  for (const path of ["a", "b", "c"]) contents.add(path, "12345");
  expect([...contents.files].map(String)).toEqual(["a,1234", "b,12"]);
  expect(contents.gaps.map(({ what }) => what)).toEqual(["a", "b", "c"]);
});

test("a kind that is too large keeps whole objects, and counts the others", async () => {
  const contents = new Contents({ file: 60, total: 1000 });
  const reader = {
    forEach: async (_kind, _scope, visit) =>
      ["a", "b", "c", "d"].forEach((name) => visit({ metadata: { name } })),
  };
  await new Lister(reader, contents, "objects", {}).list({ name: "Pod", plural: "pods" }, {});
  expect(String(contents.files.get("objects/pods.yaml"))).toBe(
    "---\nmetadata:\n  name: a\n---\nmetadata:\n  name: b\n",
  );
  expect(contents.gaps).toEqual([
    { what: "objects/pods.yaml", why: "2 objects left out, at the size limit" },
  ]);
});

test("the archive is not written through a link", async () => {
  const dir = scratchDir();
  symlinkSync(join(dir, "target"), join(dir, "link"));
  await expect(writeArchive(join(dir, "link"), new Contents())).rejects.toThrow(/cannot write .*EEXIST/);
  expect(existsSync(join(dir, "target"))).toBe(false);
});
