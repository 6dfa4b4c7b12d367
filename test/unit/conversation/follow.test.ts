import { appendFileSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { claudeFormat } from "../../../src/agents/claude/reader.ts";
import { followConversation } from "../../../src/agents/conversation/follow.ts";
import type { ConversationFormat, FollowedConversation } from "../../../src/agents/conversation/format.ts";
import { readPage } from "../../../src/agents/conversation/page.ts";
import { Source } from "../../../src/agents/conversation/source.ts";
import { AGENTS, claudeRecord, plainTurns, play } from "./scripts.ts";
import { jsonLines, outline, saved, scratchFolder, walkPages } from "./support.ts";

function follow(path: string, format: ConversationFormat = claudeFormat): [FollowedConversation, string[]] {
  const changes: string[] = [];
  const followed = followConversation(format, path, (change) => {
    if ("item" in change) changes.push(`${change.type} ${outline(change.item)}`);
    else if (change.type === "reset") changes.push(change.type);
  });
  onTestFinished(() => followed.close());
  return [followed, changes];
}

function prompt(text: string): string {
  return jsonLines([claudeRecord("user", text, null, text)]);
}

/** With the backstop stopped, only the watch can notice a change. */
function stopTimers(): void {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
}

async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 5));
}

test("what is there is read silently, and an append is reported by itself", async () => {
  stopTimers();
  const path = saved(prompt("old"));
  const [followed, changes] = follow(path);
  expect(followed.newestPage(10).items.map(outline)).toEqual(["user: old"]);
  appendFileSync(path, prompt("new"));
  await until(() => changes.length > 0);
  expect(changes).toEqual(["added user: new"]);
});

test("the file and its folders may come later", async () => {
  stopTimers();
  const path = join(scratchFolder(), "a", "b", "conversation.jsonl");
  const [, changes] = follow(path);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, prompt("one"));
  await until(() => changes.length > 0);
  appendFileSync(path, prompt("two"));
  await until(() => changes.length > 1);
  expect(changes).toEqual(["added user: one", "added user: two"]);
});

test("a call is open until its result", () => {
  const path = saved([
    claudeRecord("assistant", "a", null, [{ type: "tool_use", id: "t", name: "Bash", input: { command: "ls" } }]),
  ]);
  const [followed, changes] = follow(path);
  expect(followed.openCalls()).toEqual([{ id: "t", name: "Bash", input: { command: "ls" } }]);
  appendFileSync(
    path,
    jsonLines([claudeRecord("user", "b", "a", [{ type: "tool_result", tool_use_id: "t", content: "x" }])]),
  );
  followed.catchUp();
  expect(changes).toEqual(["updated shell done: ls => x"]);
  expect(followed.openCalls()).toEqual([]);
});

test.each<[string, (path: string, content: string) => void]>([
  ["truncated", (path, content) => writeFileSync(path, content)],
  ["rewritten longer", (path, content) => writeFileSync(path, content + " ".repeat(500))],
  ["replaced", (path, content) => (writeFileSync(`${path}.new`, content), renameSync(`${path}.new`, path))],
])("a file that is %s resets", (_name, change) => {
  const path = saved(prompt("one") + prompt("two"));
  const [followed, changes] = follow(path);
  change(path, prompt("other"));
  followed.catchUp();
  expect(changes).toEqual(["reset"]);
  expect(followed.newestPage(10).items.map(outline)).toEqual(["user: other"]);
});

test("a deleted file keeps its items", () => {
  const path = saved(prompt("one"));
  const [followed, changes] = follow(path);
  rmSync(path);
  followed.catchUp();
  expect([changes, followed.newestPage(10).items.length]).toEqual([[], 1]);
});

test("catching up reads nothing when nothing changed, and little more than an append", () => {
  const path = saved(prompt("x".repeat(50_000)));
  const [followed] = follow(path);
  const read = vi.spyOn(Source.prototype, "read");
  onTestFinished(() => read.mockRestore());
  followed.catchUp();
  expect(read).not.toHaveBeenCalled();
  appendFileSync(path, prompt("two"));
  followed.catchUp();
  expect(read.mock.calls.reduce((sum, [, length]) => sum + length, 0)).toBeLessThan(1000);
});

test("a listener may catch up and close", () => {
  const path = saved("");
  const ids: string[] = [];
  const followed = followConversation(claudeFormat, path, (change) => {
    if (change.type !== "added") return;
    if (change.item.id === "one") appendFileSync(path, prompt("three") + prompt("four"));
    followed.catchUp();
    ids.push(change.item.id);
    if (change.item.id === "three") followed.close();
  });
  appendFileSync(path, prompt("one") + prompt("two"));
  followed.catchUp();
  expect(ids).toEqual(["one", "two", "three"]);
});

test("closing leaves no timer or descriptor", () => {
  stopTimers();
  const path = saved(prompt("one"));
  follow(path)[0].close();
  const descriptors = readdirSync("/dev/fd").length;
  follow(path)[0].close();
  expect([vi.getTimerCount(), readdirSync("/dev/fd").length]).toEqual([0, descriptors]);
});

describe.each(AGENTS)("a long $name conversation", ({ format, writer }) => {
  test("is rewound to before what was read, and its cursors lead to the start", async () => {
    const start = play(writer(), plainTurns(1499)).records;
    const { records, expected } = play(writer(), [...plainTurns(1500), { type: "rewind", turns: 1400 }]);
    const path = saved(start);
    const [followed, changes] = follow(path, format);
    appendFileSync(path, jsonLines(records.slice(start.length)));
    followed.catchUp();
    expect(changes.filter((change) => change === "reset")).toHaveLength(1);
    expect(changes.at(-1)).toBe(`added ${expected.at(-1)}`);
    const { items, before } = followed.newestPage(20);
    const earlier = await walkPages(format, path, { limit: 100, before: before ?? "" });
    expect([...earlier, ...items].map(outline)).toEqual(expected);
  });

  test("reports each item once while old ones are let go", async () => {
    const { records, expected } = play(writer(), plainTurns(700));
    const path = saved("");
    const [followed, changes] = follow(path, format);
    for (const record of records) {
      appendFileSync(path, jsonLines([{ ...record, padding: "x".repeat(4000) }]));
      followed.catchUp();
    }
    expect(changes).not.toContain("reset");
    expect(changes.filter((change) => change.startsWith("added"))).toHaveLength(expected.length);
    const { facts: _facts, ...page } = await readPage(format, path, { limit: 1500 });
    expect(followed.newestPage(1500)).toEqual(page);
  });
});
