import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAMAGED } from "../../../src/agents/conversation/content.ts";
import { readPage } from "../../../src/agents/conversation/page.ts";
import { geminiFormat } from "../../../src/agents/gemini/reader.ts";
import { outline, outlineOf, scratchFolder, walkPages } from "./support.ts";

const messages = Array.from({ length: 60 }, (_, index) => ({
  id: `m${index}`,
  timestamp: new Date(index).toISOString(),
  type: index % 2 ? "gemini" : "user",
  content: `text ${index}\n    },\n    {`,
}));
const expected = messages.map(({ type, content }) => `${type === "user" ? "user" : "assistant"}: ${content}`);
const document = { sessionId: "s", messages, summary: "Summed up" };
const indented = JSON.stringify(document, null, 2);

function saved(text: string): string {
  const path = join(scratchFolder(), "session.json");
  writeFileSync(path, text);
  return path;
}

test.each([
  ["as its agent wrote it", indented],
  ["with a byte order mark and CRLF", `\ufeff${indented.replaceAll("\n", "\r\n")}`],
  ["on one line", JSON.stringify(document)],
  ["with other indentation", JSON.stringify(document, null, 4)],
])("a JSON file %s reads the same in pages", async (_name, text) => {
  const path = saved(text);
  expect((await walkPages(geminiFormat, path, { limit: 7, firstWindowBytes: 100 })).map(outline)).toEqual(expected);
  expect((await readPage(geminiFormat, path, { limit: 1 })).facts.title).toBe("Summed up");
});

test("a broken message, or a cut end, costs only itself", async () => {
  const broken = saved(indented.replace('"m3",', '"m3"'));
  expect(await outlineOf(geminiFormat, broken)).toEqual(expected.with(3, `info: ${DAMAGED}`));
  const cut = saved(indented.slice(0, indented.indexOf('"m59"')));
  const { items } = await readPage(geminiFormat, cut, { limit: 99, isClosed: true });
  expect(items.map(outline)).toEqual(expected.with(59, expect.stringContaining("cut off")));
});
