import { expect, test } from "vitest";
import {
  colourLines,
  diffLines,
  pairLines,
  fileLines,
  quoteLines,
} from "../../../src/clients/web/screens/changes/lines.ts";

const HUNKS = "@@ -1,2 +1,2 @@\n \ufeffa\r\n--- b\r\n+@c\r\n@@ -9 +10,2 @@ f()\n z\n+y\n\\ No newline at end of file";
const lines = diffLines(HUNKS);

test("lines are numbered as in the file, however it was saved", () => {
  expect(lines.map(({ kind, number, text }) => `${kind} ${number} ${text}`)).toEqual([
    ...["context 1 a", "removed 2 -- b", "added 2 @c"],
    ...["gap 10 f()", "context 10 z", "added 11 y"],
  ]);
  expect(fileLines("a\r\n\r\nb\r\n").map(({ text }) => text)).toEqual(["a", "", "b"]);
});

test("each side of a hunk is highlighted by itself", () => {
  const texts: string[] = [];
  const tokens = colourLines(lines, (text) => (texts.push(text), text.split("\n").map((line) => [{ text: line }])));
  expect(texts).toEqual(["a\n-- b", "a\n@c", "z\ny"]);
  expect(lines.map((line) => tokens.get(line)?.[0]?.text)).toEqual(["a", "-- b", "@c", undefined, "z", "y"]);
});

test("a quote names its lines, keeps the signs of a diff, and attaches no file", () => {
  expect(quoteLines("a.ts", lines.slice(0, 3))).toBe("a.ts:1-2\n>  a\n> --- b\n> +\\@c\n\n");
  expect(quoteLines("a.ts", lines.slice(4, 5))).toBe("a.ts:10\n> z\n\n");
});

test("on two sides, removed lines face the added ones that follow them", () => {
  const lines = diffLines("@@ -1,5 +1,5 @@\n a\n-b\n-c\n+B\n d\n+e\n-f\n+F\n+G");
  const sides = pairLines(lines).map((row) => row.map((index) => lines[index ?? -1]?.text ?? "_").join(""));
  expect(sides).toEqual(["aa", "bB", "c_", "dd", "_e", "fF", "_G"]);
});
