import fc from "fast-check";
import { expect, test } from "vitest";
import { indentJson, textParts, withoutLineNumbers } from "../../../src/clients/web/screens/chat/timeline/tool-text.ts";

test("indented JSON reads as the same value, laid out in the usual way", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue({ maxDepth: 4 })), (value) => {
      expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
  );
  expect(indentJson("[1] warning: unused")).toBeUndefined();
});

test("running line numbers are taken off, and a table that starts with numbers is left alone", () => {
  expect(withoutLineNumbers("     9→a\n    10→\tb\n    11")).toEqual({ text: "a\n\tb\n", firstLine: 9 });
  for (const text of ["1\tone\n3\tthree", "1\n2", "plain"]) expect(withoutLineNumbers(text)).toEqual({ text });
});

test("the parts of a long text lose nothing, split no character and know their line", () => {
  const lines = Array.from({ length: 3000 }, (_, index) => `line ${index}`);
  const parts = textParts(lines.join("\n"));
  expect(parts.length).toBeGreaterThan(5);
  expect(parts.flatMap(({ text }) => text.split("\n"))).toEqual(lines);
  for (const { text, line } of parts) expect(text.split("\n")[0]).toBe(`line ${line}`);

  const oneLine = `a${"😀".repeat(9000)}`;
  const pieces = textParts(oneLine).map(({ text }) => text);
  expect(pieces.join("")).toBe(oneLine);
  expect(pieces.map((piece) => piece.isWellFormed())).toEqual([true, true, true, true, true]);
});
