import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { claudeFormat } from "../../../src/agents/claude/reader.ts";
import { CUT_OFF, DAMAGED } from "../../../src/agents/conversation/content.ts";
import { followConversation } from "../../../src/agents/conversation/follow.ts";
import { readPage } from "../../../src/agents/conversation/page.ts";
import { Source } from "../../../src/agents/conversation/source.ts";
import { AGENTS, claudeRecord, plainTurns, play } from "./scripts.ts";
import { jsonLines, outline, outlineOf, readWhole, saved, scratchFolder } from "./support.ts";

async function bytesRead(action: () => unknown): Promise<number> {
  const read = vi.spyOn(Source.prototype, "read");
  await action();
  const bytes = read.mock.results.reduce(
    (sum, result) => sum + (result.type === "return" ? result.value.length : 0),
    0,
  );
  read.mockRestore();
  return bytes;
}

describe.each(AGENTS)("a large $name file", ({ format, writer }) => {
  test("is read only near the page that is asked for", async () => {
    const { records, expected } = play(writer(), plainTurns(20_000));
    const path = saved(records);
    const bytes = await bytesRead(async () => {
      const last = await readPage(format, path, { limit: 100 });
      const previous = await readPage(format, path, { limit: 100, before: last.before ?? "" });
      expect([...previous.items, ...last.items].map(outline)).toEqual(expected.slice(-200));
      followConversation(format, path, () => {}).close();
    });
    expect(bytes).toBeLessThan(jsonLines(records).length / 8);
  });

  test("shows a rewind that reaches far back, and lets other work run meanwhile", async () => {
    const { records, expected } = play(writer(), [...plainTurns(2000), { type: "rewind", turns: 1990 }]);
    const path = saved(records);
    let ran = false;
    setImmediate(() => (ran = true));
    const page = await readPage(format, path, { limit: 10 });
    expect(page.items.map(outline)).toEqual(expected.slice(-10));
    expect(ran).toBe(true);
  });

  test("survives records of the wrong shape", async () => {
    const { records, expected } = play(writer(), plainTurns(1));
    const types = ["user", "assistant", "system", "attachment", "gemini", "event_msg", "response_item", "new-type"];
    const odd = [null, 7, [null], {}].flatMap((value, index) =>
      types.map((type) => ({
        type,
        uuid: type + index,
        id: type + index,
        message: value,
        content: value,
        payload: value,
        attachment: value,
        $set: value,
      })),
    );
    expect(await outlineOf(format, saved([...odd, ...records]))).toEqual(expected);
  });
});

test("a missing or empty file, or a folder, is an empty timeline", async () => {
  for (const path of [join(scratchFolder(), "no", "file.jsonl"), saved(""), scratchFolder()]) {
    expect(await readPage(claudeFormat, path, { limit: 5 })).toEqual({ items: [], before: null, facts: {} });
  }
});

test.each(["", "12", "-1.YQ", "1e3.YQ", "1.a b"])("the cursor %j is refused", async (before) => {
  await expect(readPage(claudeFormat, saved(""), { limit: 5, before })).rejects.toMatchObject({ code: "bad_request" });
});

describe("a bad record costs only itself", () => {
  const first = JSON.stringify(claudeRecord("user", "a", null, "one"));
  const second = JSON.stringify(claudeRecord("assistant", "b", "a", "two"));

  test.each([
    ["half a last line, which is still being written", `${first}\n${second}\n{"type":"user","message":{}`],
    ["no last newline", `${first}\n${second}`],
    ["a byte order mark", `\ufeff${first}\n${second}\n`],
    ["CRLF and blank lines", `${first}\r\n\r\n${second}\r\n`],
    ["NULs", `${first}\n\0\0\0${second}\n\0\0`],
  ])("%s", async (_name, content) => {
    expect(await outlineOf(claudeFormat, saved(content))).toEqual(["user: one", "assistant: two"]);
  });

  const [one, two, damaged] = ["user: one", "assistant: two", `info: ${DAMAGED}`];

  test.each([
    ["a broken first line", `ype":"user"}\n${first}\n${second}\n`, [damaged, one, two]],
    ["values that are no records", `null\n[]\n${first}\n7\n${second}\n`, [damaged, one, damaged, two]],
    ["a record that trips the reader", `${first}\n{"type":{"toString":0}}\n${second}\n`, [one, damaged, two]],
    ["a stump that the next record was written onto", `${first}\n{"a":"x\\"{${second}\n`, [one, damaged, two]],
    ["a cut last line", `${first}\n${second}\n{"type":"user","message":{}`, [one, two, `info: ${CUT_OFF}`]],
  ])("%s says so, in its place", async (_name, content, expected) => {
    const { items } = await readPage(claudeFormat, saved(content), { limit: 9, isClosed: true });
    expect(items.map(outline)).toEqual(expected);
  });

  test.each(AGENTS)("$name names a type of record that it does not know", async ({ format, writer }) => {
    const { records, expected } = play(writer(), plainTurns(1));
    const novel = { id: "x", type: "hologram", timestamp: "2030-01-01T00:00:00Z", payload: {} };
    const { items, facts } = await readWhole(format, saved(records.toSpliced(2, 0, novel)));
    expect([items.map(outline), facts.unknown]).toEqual([expected, ["hologram"]]);
  });

  test("U+2028 and invalid UTF-8 stay inside their text", async () => {
    const bytes = Buffer.from(`${first.replace("one", "a\u2028b#")}\n${second}\n`);
    bytes[bytes.indexOf("#")] = 0xff;
    expect(await outlineOf(claudeFormat, saved(bytes))).toEqual(["user: a\u2028b\ufffd", "assistant: two"]);
  });

  test("a 20 MB line is cut to size", async () => {
    const path = saved([
      claudeRecord("assistant", "a", null, [{ type: "tool_use", id: "t", name: "Bash", input: { command: "yes" } }]),
      claudeRecord("user", "b", "a", [{ type: "tool_result", tool_use_id: "t", content: "y".repeat(20e6) }]),
    ]);
    const { items } = await readPage(claudeFormat, path, { limit: 1 });
    expect(items).toMatchObject([{ status: "done", output: "y".repeat(16_384), truncated: true }]);
  });

  test("arguments nested without end", async () => {
    const call = claudeRecord("assistant", "c", "a", [{ type: "tool_use", id: "t", name: "X", input: "DEEP" }]);
    const deep = JSON.stringify(call).replace('"DEEP"', "[".repeat(20_000) + "]".repeat(20_000));
    const { items } = await readWhole(claudeFormat, saved(`${first}\n${deep}\n${second}\n`));
    expect(items.filter((item) => item.kind !== "tool").map(outline)).toEqual([one, damaged, two]);
  });
});
