import { appendFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { followConversation } from "../../../src/agents/conversation/follow.ts";
import { geminiFormat } from "../../../src/agents/gemini/reader.ts";
import {
  fixture,
  fixtureRecords,
  jsonLines,
  outline,
  outlineOf,
  readWhole,
  saved,
  turn,
  walkPages,
} from "./support.ts";

describe("a saved session", async () => {
  const { items, facts } = await readWhole(geminiFormat, fixture("gemini/session.jsonl"));
  const lines = items.map(outline);

  test.each([
    ["think:", ["thinking: **Pondering**\na plan", "assistant: a plan"]],
    ["call:read_file", ["read done: a.txt => alpha", "assistant: done"]],
    ["run:touch ok", ["shell done: touch ok.txt", "assistant: done"]],
    ["call:replace", [expect.stringMatching(/^edit done: a.txt \+1 -1/), "assistant: done"]],
    ["run:touch no", ["shell denied: touch no.txt", "info: Interrupted"]],
    ["slow:", ["info: Interrupted"]],
    ["fail:", ["error: API Error: mock error 400"]],
    ["say:last", ["assistant: last", "info: Conversation compacted"]],
  ])("%s", (prompt, expected) => expect(turn(lines, prompt)).toEqual(expected));

  test("it begins and ends as the user saw it", () => {
    expect([lines[0], lines.at(-1)]).toEqual(["user: say:hello", "assistant: after compress"]);
    expect(facts).toEqual({ model: "gemini-3.8-flash", usage: { contextTokens: 12_020 } });
  });

  test("live, a scheduled call is open, copies never show, and only the user's rewind resets", () => {
    const path = saved("");
    const changes: string[] = [];
    const open = new Set<string>();
    const followed = followConversation(geminiFormat, path, (change) => {
      if (change.type === "added" || change.type === "reset") changes.push(change.type);
    });
    for (const record of fixtureRecords("gemini/session.jsonl")) {
      appendFileSync(path, jsonLines([record]));
      followed.catchUp();
      for (const call of followed.openCalls()) open.add(call.name);
    }
    followed.close();
    expect(changes).toEqual([...items.map(() => "added"), "added", "added", "reset"]);
    expect([...open]).toEqual(["read_file", "run_shell_command", "replace", "ask_user", "invoke_agent"]);
  });
});

describe("a session with interrupts", () => {
  const records = fixtureRecords("gemini/interrupts.jsonl");
  const upTo = (text: string): object[] =>
    records.slice(
      0,
      records.findIndex((record) => JSON.stringify(record).includes(text)),
    );

  test("keeps what was interrupted, and follows a rewind to a compaction's copy", async () => {
    expect(await outlineOf(geminiFormat, saved(records))).toEqual([
      "user: say:see @a.txt ok",
      "assistant: see @a.txt ok",
      "user: run:echo out; touch z; exit 3",
      "shell failed: echo out; touch z; exit 3 => out\nExit Code: 3",
      "assistant: done",
      "user: run:touch y; echo part; sleep 30",
      "shell cancelled: touch y; echo part; sleep 30",
      "info: Interrupted",
      "user: slow:200",
      "info: Interrupted",
      "user: fail:400",
      "error: API Error: mock error 400",
      "user: say:three",
      "assistant: three",
    ]);
  });

  test("a `!` command is a tool", async () => {
    expect((await outlineOf(geminiFormat, saved(upTo("say:one")))).at(-1)).toBe("shell done: echo bang => bang");
  });

  test("the user can rewind the turn that they just interrupted", async () => {
    const before = upTo("The previous response was interrupted");
    const prompt = (await readWhole(geminiFormat, saved(before))).items.findLast((item) => item.kind === "user");
    expect((await outlineOf(geminiFormat, saved([...before, { $rewindTo: prompt?.id }]))).at(-1)).toBe(
      "assistant: done",
    );
  });
});

test("a message that is written again later stays where and as it was seen", async () => {
  expect((await outlineOf(geminiFormat, fixture("gemini/cleared-by-append.jsonl"))).slice(1)).toEqual([
    'mcp done: bridge_echo => ECHO {"text":"ORIGINAL-ARG"}',
    "read done: a.txt => ORIGINAL-OUTPUT",
    "assistant: done",
    "user: say:again",
    "assistant: again",
  ]);
});

test("inlined files and hook context are not part of a prompt", async () => {
  const path = saved([
    {
      id: "a",
      type: "user",
      content: [{ text: "see @a" }, { text: "\n--- Content from referenced files ---" }, { text: "x" }],
    },
    { id: "b", type: "user", content: [{ text: "go" }, { text: "<hook_context>x</hook_context>" }] },
  ]);
  expect(await outlineOf(geminiFormat, path)).toEqual(["user: see @a", "user: go"]);
});

test("that a prompt had to wait for the start is not shown", async () => {
  const notices = [
    "Initializing... Prompts will be queued.",
    "Waiting for MCP servers to initialize... Slash commands are still available and prompts will be queued.",
    "Nothing to rewind to",
  ];
  const path = saved(notices.map((content, index) => ({ id: `n${index}`, type: "info", content })));
  expect(await outlineOf(geminiFormat, path)).toEqual(["info: Nothing to rewind to"]);
});

test("the older single JSON file", async () => {
  const path = fixture("gemini/single-file.json");
  expect((await walkPages(geminiFormat, path, { limit: 2 })).map(outline)).toEqual([
    "user: read a.txt",
    "thinking: **Reading**\nI will read the file.",
    "read done: a.txt => alpha",
    "assistant: It says alpha.",
    "user: thanks",
    "assistant: ok",
  ]);
  expect((await readWhole(geminiFormat, path)).facts.title).toBe("Read a.txt");
});
