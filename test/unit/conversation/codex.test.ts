import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { codexFormat } from "../../../src/agents/codex/reader.ts";
import { bareCommand } from "../../../src/agents/codex/tools-command.ts";
import { liveCodexTool } from "../../../src/agents/codex/tools.ts";
import { followConversation } from "../../../src/agents/conversation/follow.ts";
import {
  fixture,
  fixtureRecords,
  jsonLines,
  outline,
  outlineOf,
  readWhole,
  saved,
  scratchFolder,
  turn,
  walkPages,
} from "./support.ts";

const main = await readWhole(codexFormat, fixture("codex/paginated.jsonl"));
const items = [
  ...main.items,
  ...(await readWhole(codexFormat, fixture("codex/paginated-edits-and-errors.jsonl"))).items,
];

describe("a paginated rollout", () => {
  test.each([
    ["think:hmm", ["thinking: hmm", "assistant: hmm"]],
    ["sh:echo", ["shell done: echo SAMPLE-OUTPUT $MINE => SAMPLE-OUTPUT 1", "assistant: done"]],
    ["sh:ls", ["shell failed: ls nope => ls: cannot access 'nope': No such file or directory", "assistant: done"]],
    ["run:echo no", ["shell denied: echo no", "assistant: done"]],
    ["write:", ["write done: /home/user/project/b.txt +1 -0", "assistant: done"]],
    ["[Image]\nsay:seen", ["assistant: seen"]],
    ["slow:", ["info: Interrupted"]],
    ["call:mcp", ["mcp done: demo: echo => echo:hi", "assistant: done"]],
    ["fail:400", ["error: mock failure 400"]],
    ["plan:", ["assistant: 1. Do\n"]],
  ])("%s", (prompt, expected) => expect(turn(items.map(outline), prompt)).toEqual(expected));

  test("replies have the protocol's ids, and a compaction's summary is hidden", () => {
    expect(items.slice(3, 5).map((item) => item.id)).toEqual(["rs_my2rba4745", "msg_my2rba4746"]);
    expect(items.map(outline)).toContain("info: Conversation compacted");
    expect(items.map(outline).join()).not.toContain("Summary");
  });

  test("facts", () =>
    expect(main.facts).toEqual({ model: "gpt-6.3-astra", usage: { contextTokens: 110, contextWindow: 258_400 } }));

  test("every live tool equals the saved one", () => {
    const live = fixtureRecords("codex/app-server-items.jsonl").map((item) => ({
      ...liveCodexTool(item),
      at: expect.any(Number),
    }));
    // A script that fails before it has called a tool is in the file alone.
    const failedScripts = ["call_my2teyas8", "call_my2teyd212"];
    expect(items.filter(({ id }) => failedScripts.includes(id))).toMatchObject([
      { status: "failed", output: expect.stringContaining("Error: boom") },
      { status: "failed", output: expect.stringContaining("is not a function") },
    ]);
    const tools = items.filter(
      (item) => item.kind === "tool" && item.category !== "question" && !failedScripts.includes(item.id),
    );
    // Only a saved item has a place in the file, where its pictures are.
    expect(live).toEqual(tools.map(({ place: _, images: __, ...item }) => item));
  });

  test("a live item is running, or no tool at all", () => {
    expect(liveCodexTool({ type: "commandExecution", id: "a", command: "ls", status: "inProgress" })?.status).toBe(
      "running",
    );
    expect([{ type: "agentMessage", id: "a" }, null].map(liveCodexTool)).toEqual([undefined, undefined]);
  });
});

describe("a legacy rollout", async () => {
  const lines = await outlineOf(codexFormat, fixture("codex/legacy.jsonl"));

  test.each([
    ["fail:400", ["error: mock failure 400"]],
    ["sh:printf", [expect.stringMatching(/^shell done: printf .* => !\^x$/), "assistant: done"]],
    ["js:text", ["edit done: a.txt → c.txt, d.txt +2 -1", "assistant: done"]],
    ["js:throw", [expect.stringMatching(/^other failed: throw .*Error: boom/s), "assistant: done"]],
    ["sh:touch", ["shell cancelled: touch no", "info: Interrupted"]],
    ["plan:", ["assistant: 1. Do\n"]],
  ])("%s", (prompt, expected) => expect(turn(lines, prompt)).toEqual(expected));

  test("with no envelope", async () => {
    const path = saved([
      {
        type: "message",
        role: "user",
        content: [{ type: "input_text", text: "<environment_context>x</environment_context>" }],
      },
      { type: "message", role: "user", content: [{ type: "input_text", text: "go" }] },
      { type: "function_call", name: "shell", call_id: "c", arguments: '{"command":["bash","-lc","false"]}' },
      { type: "function_call_output", call_id: "c", output: '{"output":"no","metadata":{"exit_code":1}}' },
    ]);
    expect(await outlineOf(codexFormat, path)).toEqual(["user: go", "shell failed: false => no"]);
  });
});

describe("a fork", () => {
  /** Returns the offset at which the first reply ends. */
  function writeRollout(path: string, base: object | undefined, replies: string[]): number {
    const records = [
      { ordinal: 0, type: "session_meta", payload: { history_base: base } },
      ...replies.map((text) => ({
        ordinal: 1,
        type: "event_msg",
        payload: { type: "item_completed", item: { type: "Plan", id: text, text } },
      })),
    ];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, jsonLines(records));
    return jsonLines(records.slice(0, 2)).length;
  }

  test("begins with its part of each earlier file, also when it is followed before it exists", async () => {
    const home = scratchFolder();
    const path = join(home, "sessions/2026/02/01/rollout-3-fork.jsonl");
    const followed = followConversation(codexFormat, path, () => {});
    const first = writeRollout(join(home, "archived_sessions/rollout-1-aaa.jsonl"), undefined, ["one", "reverted"]);
    const second = writeRollout(
      join(home, "sessions/2026/01/01/rollout-2-aaa_bbb.jsonl"),
      { thread_id: "aaa", end_byte_offset: first },
      ["two", "later"],
    );
    writeRollout(path, { thread_id: "bbb", end_byte_offset: second }, ["three"]);
    followed.catchUp();
    followed.close();
    const paged = await walkPages(codexFormat, path, { limit: 1, firstWindowBytes: 10 });
    expect(paged.map((item) => item.id)).toEqual(["one", "two", "three"]);
    expect(followed.newestPage(10).items).toEqual(paged);
  });

  test.each(["gone", "self"])("whose base is %s shows its own part", async (id) => {
    const path = join(scratchFolder(), "rollout-self.jsonl");
    writeRollout(path, { thread_id: id, end_byte_offset: 10 }, ["own"]);
    expect(await outlineOf(codexFormat, path)).toEqual(["assistant: own"]);
  });
});

describe("bareCommand", () => {
  test.each<[string | string[], string]>([
    ["/bin/bash -lc 'echo $HOME'", "echo $HOME"],
    ["/bin/zsh -c ls", "ls"],
    [String.raw`bash -lc 'it'\''s'`, "it's"],
    [String.raw`/bin/bash -lc "a \"b\" \\n \d"'$c'`, String.raw`a "b" \n \d$c`],
    [["/usr/bin/bash", "-lc", "a\nb"], "a\nb"],
    [["rm", "a b", ""], "rm 'a b' ''"],
    [["bash", "-lc", "ls", "extra"], "bash -lc ls extra"],
  ])("%j is %j", (command, bare) => expect(bareCommand(command)).toBe(bare));

  test.each([
    "/bin/bash -lc 'ls'; rm x",
    "/bin/bash -lc 'ls' 'more'",
    "/bin/bash -lc 'ls'\nrm",
    "/bin/bash -lc 'ls",
    '/bin/bash -lc "$(rm x)"',
    "/bin/bash -lc ''",
    "./bash -lc ls",
    "/tmp/bin/bash -lc ls",
  ])("%j stays whole", (command) => expect(bareCommand(command)).toBe(command));
});
