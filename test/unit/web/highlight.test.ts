import fc from "fast-check";
import { expect, test } from "vitest";
import { loadHighlighter } from "../../../src/clients/web/ui/highlight-engine.ts";
import { languageOf } from "../../../src/clients/web/ui/highlight-languages.ts";

test.each([
  [{ language: "TS" }, "typescript"],
  [{ file: "src/a.b/main.test.py" }, "python"],
  [{ file: "deploy/Dockerfile.dev" }, "dockerfile"],
  [{ file: "CMakeLists.txt" }, "cmake"],
  [{ file: ".env.local" }, "bash"],
  [{ file: "notes.txt" }, undefined],
  [{ language: "constructor" }, undefined],
])("%o is %s", (syntax, language) => {
  expect(languageOf(syntax)).toBe(language);
});

test("a comment keeps its colour over several lines", async () => {
  const highlight = await loadHighlighter({ file: "a.ts" });
  expect(highlight?.("/* a\nb */ return")).toEqual([
    [{ text: "/* a", tone: "comment" }],
    [{ text: "b */", tone: "comment" }, { text: " " }, { text: "return", tone: "keyword" }],
  ]);
});

test("highlighting changes no character of any line", async () => {
  const highlight = await loadHighlighter({ language: "tsx" });
  const piece = fc.constantFrom(
    "\n",
    "\r\n",
    "`",
    "${",
    "}",
    '"',
    "/*",
    "*/",
    "<a>",
    "</a>",
    "if ",
    "é",
    "&amp;",
    "\\",
  );
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 30 }), (text) => {
      expect(highlight?.(text).map((line) => line.map((token) => token.text).join(""))).toEqual(text.split("\n"));
    }),
  );
});

test("a minified file stays plain", async () => {
  const text = "var a=1;".repeat(1000);
  expect((await loadHighlighter({ file: "a.js" }))?.(text)).toEqual([[{ text }]]);
});
