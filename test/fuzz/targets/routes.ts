// The expressions, hostnames and values in Gateway API's routes.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { argument, literal, token } from "../../../src/gateway/haproxy/syntax.ts";
import { commonHost, coversHost, HOSTNAME } from "../../../src/gateway/hostnames.ts";
import { accepts, compile } from "../../../src/gateway/regex/dfa.ts";
import { BadPattern } from "../../../src/gateway/regex/nfa.ts";
import { stemOfPattern } from "../../../src/gateway/regex/stem.ts";
import { checkedName } from "../../../src/gateway/translate/matches.ts";
import { attempt } from "../../../src/util/errors.ts";
import { fuzz, textNear, unless } from "../support.ts";

const { expression } = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom("a", "b", "/", "/a", ".", "\\d", "\\/", "[ab]", "[^a]", "\\x61", "A"),
    tie("expression").map((inner) => `(${inner})`),
  ),
  piece: fc.tuple(tie("atom"), fc.constantFrom("", "", "", "*", "+", "?", "{2}", "{0,2}", "|", "$")),
  expression: fc.array(tie("piece"), { minLength: 1, maxLength: 3 }).map((all) => all.flat().join("")),
}));
/** Short, since the engine that they are compared with backtracks. */
const SUBJECTS = ["", "a", "b", "A", "1", "/"].flatMap((a) =>
  ["", "a", "b", "/"].flatMap((b) => ["", "a", "b/"].map((c) => a + b + c)),
);

const hostname = textNear(
  fc.constantFrom("*", "a.example", "*.example", "*.a.example", "b.a.example"),
  "*.-aA_ \n",
);
const HOSTS = ["example", "a.example", "aa.example", "b.a.example", "a.b.a.example"];

export const properties = {
  "an expression is refused, or matches what ECMAScript's does, and only paths that begin with its stem":
    fuzz(
      600,
      fc.tuple(
        textNear(
          fc.oneof(
            expression,
            expression.map((one) => `/a${one}`),
          ),
          "()[]{}|\\^$*+?.,-:<=!019abck",
        ),
        fc.boolean(),
      ),
      ([source, ignoresCase]) => {
        const dfa = unless(BadPattern, () => compile(source, ignoresCase));
        if (!dfa || source.startsWith("(?i)")) return;
        const whole = new RegExp(`^(?:${source})$`, ignoresCase ? "is" : "s");
        for (const text of SUBJECTS) {
          assert.equal(accepts(dfa, text), whole.test(text), text);
          if (!ignoresCase && text.startsWith("/") && whole.test(text))
            assert(text.startsWith(stemOfPattern(source)), text);
        }
      },
    ),

  "an expression that would explode is refused": fuzz(
    20,
    fc.tuple(
      fc.constantFrom("(a{N}){N}", "((){N}){N}", ".*a.{N}", "(a{0,N}b?){0,N}"),
      fc.integer({ min: 100 }),
    ),
    ([shape, count]) => assert.throws(() => compile(shape.replaceAll("N", count)), BadPattern),
  ),

  "two hostnames have in common just the hosts that both cover": fuzz(
    1000,
    fc.tuple(hostname, hostname),
    (pair) => {
      if (!pair.every((one) => HOSTNAME.test(one))) return;
      assert.match(pair.join(""), /^[-a-z\d.*]+$/);
      const common = commonHost(...pair);
      for (const host of HOSTS)
        assert.equal(
          common !== undefined && coversHost(common, host),
          pair.every((one) => coversHost(one, host)),
        );
    },
  ),

  "names and values leave nothing that HAProxy's configuration reads": fuzz(
    500,
    textNear(fc.constant("X-Api-Key"), "#'\"$%\\ \n{}(),é"),
    (text) => {
      const [, encoded = ""] = /^(?:%\[str\(([\w+/=]+)\),b64dec\])?$/.exec(literal(text));
      assert.deepEqual(Buffer.from(encoded, "base64"), Buffer.from(text));
      if (attempt(() => checkedName(text)) === undefined) return;
      assert.match(token(text) + argument(text), /^([-\w]|\\x[\dA-F]{2})+$/);
      assert.equal(decodeURIComponent(token(text).replaceAll("\\x", "%")), text);
    },
  ),
};
