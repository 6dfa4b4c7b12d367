import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { AGENTS } from "../../support/agents.ts";
import { jsonLines, readWhole, saved } from "../conversation/support.ts";
import { type Call, MARKER, Trimmable, turns, WRITERS } from "./support.ts";

/** Each run waits for the disk several times. */
const SYNCING_MS = 120_000;
const ODD = ['"', "\\", "\n", "\u2028", "\0", "é", "😀", "\ud800", " ", ',"value":', "}", `${MARKER} #00000000]`];
const text = fc
  .tuple(fc.array(fc.oneof(fc.constantFrom(...ODD), fc.string()), { maxLength: 6 }), fc.constantFrom(1, 40, 200))
  .map(([pieces, times]) => pieces.join("").repeat(times));
const content = fc.record({
  args: fc.dictionary(fc.string(), fc.oneof(text, fc.array(text, { maxLength: 2 }), fc.jsonValue()), { maxKeys: 3 }),
  output: text,
});

/** Ways to write the same record. */
const STYLES: ((json: string) => string)[] = [
  (json) => `${json}\n`,
  (json) => `${json}\r\n`,
  (json) => `${JSON.stringify(JSON.parse(json), null, 1).replaceAll("\n", " ")}  \n`,
  (json) => `${json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`,
];
const DEBRIS = ["", "\n", '{"half":"a rec\n', "\0\0\0\n", "\xff\xfe not text\n", '{"type":"of another day"}\n'];

/** Turns are added, then some calls are trimmed. */
const round = fc.record({
  added: fc.array(content, { minLength: 1, maxLength: 3 }),
  style: fc.constantFrom(...STYLES),
  debris: fc.constantFrom(...DEBRIS),
  picks: fc.array(fc.nat(), { maxLength: 4 }),
});

describe.each(AGENTS)("$displayName", ({ id: agent }) => {
  test(
    "any trims, with turns between and after them, undo to the very bytes that there would have been",
    () =>
      fc.assert(
        fc.asyncProperty(fc.boolean(), fc.array(round, { minLength: 1, maxLength: 3 }), async (bom, rounds) => {
          const start = `${bom ? "\ufeff" : ""}${jsonLines([WRITERS[agent].header])}`;
          const [path, untouched] = [saved(start), saved(start)];
          const file = new Trimmable(agent, path);
          const calls: Call[] = [];
          const add = (bytes: Buffer): void => [path, untouched].forEach((each) => appendFileSync(each, bytes));

          for (const { added, style, debris, picks } of rounds) {
            const more = added.map((call, index) => ({ ...call, id: `call-${calls.length + index}` }));
            const lines = turns(agent, more, calls.at(-1)?.id).map((record) => style(JSON.stringify(record)));
            calls.push(...more);
            add(Buffer.concat([Buffer.from(debris, "latin1"), Buffer.from(lines.join(""))]));
            const chosen = picks.map((pick) => calls[pick % calls.length]!.id);
            const before = await file.ids();
            await file.trim(chosen);
            expect(await file.ids()).toEqual(before.filter((id) => !chosen.includes(id)));
          }
          add(Buffer.from('{"a last record with no":"newline"}'));

          expect(statSync(path).size).toBe(statSync(untouched).size);
          const [now, original] = await Promise.all(
            [path, untouched].map((each) => readWhole(file.adapter.history!.files!.format, each)),
          );
          const dialogue = (page: typeof now): unknown =>
            page?.items.map((item) => (item.kind === "tool" ? item.id : item));
          expect(dialogue(now)).toEqual(dialogue(original));

          for (const _ of file.backups.numbers()) await file.undo();
          expect(readFileSync(path, "latin1")).toBe(readFileSync(untouched, "latin1"));
          expect(readdirSync(file.folder)).toEqual([]);
        }),
        { numRuns: 30 },
      ),
    SYNCING_MS,
  );
});
