import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { spellMentions } from "../../../src/agents/gemini/mentions.ts";
import { comparable } from "../../../src/protocol/prompt-text.ts";
import { withNote, withoutNote } from "../../../src/protocol/upload-rules.ts";
import { scratchFolder } from "../scratch.ts";

test("a name is escaped up to the sentence's punctuation, and one that Gemini takes for a pattern is noted", () => {
  const cwd = scratchFolder();
  for (const path of ["(shop)/a.ts", "app/[id]/page.tsx"]) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), "");
  }
  const given = "See @(shop)/a.ts, @nobody[1] (and @app/[id]/page.tsx).";
  for (const prompt of [given, withNote(given, "Files were restored.")]) {
    const sent = spellMentions(prompt, cwd, "text");
    expect(withoutNote(sent)).toBe(String.raw`See @\(shop\)/a.ts, @nobody[1] (and @app/\[id\]/page.tsx).`);
    expect(sent).toContain(`Read them first: ${cwd}/app/[id]/page.tsx</codetap-note>`);
    expect(comparable(sent)).toBe(comparable(given));
  }
});
