import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatCursor } from "../../../src/agents/conversation/cursor.ts";
import { followConversation } from "../../../src/agents/conversation/follow.ts";
import type { ConversationFormat } from "../../../src/agents/conversation/format.ts";
import { readEntries, readPage } from "../../../src/agents/conversation/page.ts";
import { EMPTY_TIMELINE, reduceTimeline } from "../../../src/protocol/timeline.ts";
import { AGENTS, play, type Step } from "./scripts.ts";
import { fixture, jsonLines, outline, readWhole, saved, walkPages } from "./support.ts";

const FIXTURES: Record<string, string[]> = {
  claude: ["interactive.jsonl"],
  codex: ["paginated.jsonl", "paginated-edits-and-errors.jsonl", "legacy.jsonl"],
  gemini: ["session.jsonl", "interrupts.jsonl", "cleared-by-append.jsonl"],
};
const SCRIPTS = { seed: 1, numRuns: 60 };
const SAMPLES = { seed: 1, numRuns: 8 };

const turn = fc.record({
  type: fc.constant("turn"),
  calls: fc.nat(3),
  ending: fc.constantFrom("reply", "interrupt", "crash"),
});
const steps = fc.array<Step>(
  fc.oneof(
    { arbitrary: turn, weight: 4 },
    fc.record({ type: fc.constant("rewind"), turns: fc.integer({ min: 1, max: 5 }) }),
    fc.record({ type: fc.constant("compact") }),
  ),
  { maxLength: 16, size: "max" },
);
const paging = fc.record({
  limit: fc.integer({ min: 1, max: 9 }),
  firstWindowBytes: fc.integer({ min: 1, max: 2000 }),
});
const chunkSizes = fc.array(fc.integer({ min: 20, max: 2000 }), { minLength: 1 });

/** Builds a timeline from the reported changes alone, as a client does. */
async function expectChunksToEqualWhole(format: ConversationFormat, bytes: Buffer, sizes: number[]): Promise<void> {
  const path = saved("");
  let timeline = EMPTY_TIMELINE;
  const followed = followConversation(format, path, (change) => {
    if (change.type === "reset") timeline = followed.newestPage(1000);
    else if ("item" in change) timeline = reduceTimeline(timeline, { type: `item.${change.type}`, item: change.item });
  });
  for (let start = 0, index = 0; start < bytes.length; index++) {
    appendFileSync(path, bytes.subarray(start, (start += sizes[index % sizes.length] ?? 1)));
    followed.catchUp();
  }
  followed.close();
  expect({ ...timeline, facts: followed.facts }).toEqual(await readWhole(format, path));
}

describe.each(AGENTS)("$name", ({ name, format, writer }) => {
  test("the whole file, and pages of any size, show what the user saw", async () => {
    const path = saved("");
    const property = fc.asyncProperty(steps, paging, async (script, options) => {
      const { records, expected } = play(writer(), script);
      writeFileSync(path, jsonLines(records));
      const { items } = await readWhole(format, path);
      expect(items.map(outline)).toEqual(expected);
      expect(await walkPages(format, path, options)).toEqual(items);
    });
    await fc.assert(property, SCRIPTS);
  });

  test("any item opens with its neighbours, and pages lead from it to the end", async () => {
    const path = saved("");
    const property = fc.asyncProperty(steps, paging, fc.nat(), async (script, options, pick) => {
      writeFileSync(path, jsonLines(play(writer(), script).records));
      const { items, entries } = await readEntries(format, path, { limit: 1000 });
      const entry = entries[pick % entries.length];
      if (!entry) return;
      let page = await readPage(format, path, { ...options, around: formatCursor(entry) });
      expect(page.items).toContainEqual(entry.item);
      const seen = [
        ...(page.before ? await walkPages(format, path, { ...options, before: page.before }) : []),
        ...page.items,
      ];
      while (page.after) seen.push(...(page = await readPage(format, path, { ...options, after: page.after })).items);
      expect(seen).toEqual(items);
    });
    await fc.assert(property, SCRIPTS);
  });

  test("pages that lead on leave out what is rewound while they are read", async () => {
    const turns = (count: number): Step[] =>
      Array.from({ length: count }, () => ({ type: "turn", calls: 2, ending: "reply" }));
    const script: Step[] = [...turns(80), { type: "rewind", turns: 78 }, ...turns(3)];
    const { records } = play(writer(), script);
    const written = play(writer(), script.slice(0, 80)).records.length;
    const path = saved(jsonLines(records.slice(0, written)));
    const { entries } = await readEntries(format, path, { limit: 1000 });
    const options = { limit: 12, after: formatCursor(entries[3]!) };
    expect((await readPage(format, path, options)).items).toEqual(entries.slice(4, 16).map(({ item }) => item));
    appendFileSync(path, jsonLines(records.slice(written)));
    expect((await readPage(format, path, options)).items).toEqual((await readWhole(format, path)).items.slice(4, 16));
  });

  test("following in any chunks equals reading whole", async () => {
    const property = fc.asyncProperty(steps, chunkSizes, (script, sizes) =>
      expectChunksToEqualWhole(format, Buffer.from(jsonLines(play(writer(), script).records)), sizes),
    );
    await fc.assert(property, SCRIPTS);
  });

  test.each(FIXTURES[name] ?? [])("both hold for %s", async (file) => {
    const path = fixture(`${name}/${file}`);
    const { items } = await readWhole(format, path);
    const property = fc.asyncProperty(paging, chunkSizes, async (options, sizes) => {
      expect(await walkPages(format, path, options)).toEqual(items);
      await expectChunksToEqualWhole(format, readFileSync(path), sizes);
    });
    await fc.assert(property, SAMPLES);
  });
});
