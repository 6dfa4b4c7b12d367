import { describe, expect, test } from "vitest";
import { claudeFormat } from "../../../src/agents/claude/reader.ts";
import { claudeRecord } from "./scripts.ts";
import { fixture, outline, outlineOf, readWhole, saved, turn } from "./support.ts";

describe("a saved interactive session", async () => {
  const { items, facts } = await readWhole(claudeFormat, fixture("claude/interactive.jsonl"));
  const lines = items.map(outline);

  test.each([
    ["/clear", []],
    ["think:deep", ["thinking: Thinking about deep", "assistant: deep"]],
    ["run:echo hi", ["shell done: sh -c 'echo hi' => hi", "assistant: done"]],
    ["run:exit 3", ["shell failed: sh -c 'exit 3' => Exit code 3", "assistant: done"]],
    ["run:echo no", ["shell denied: sh -c 'echo no' => use pnpm", "assistant: done"]],
    ["run:echo no2", ["shell denied: sh -c 'echo no2'", "info: Interrupted"]],
    ["call:Edit", [expect.stringMatching(/^edit done: \/home\/user\/project\/a.txt \+1 -1/), "assistant: done"]],
    ["[Image #10] what is it", ["assistant: ok"]],
    ["call:mcp", ["mcp done: demo: echo => echo: hi", "assistant: done"]],
    ["/rename My title", ["info: Session renamed to: My title"]],
    ["say:after rewind", ["assistant: after rewind", "info: Conversation compacted"]],
    ["/compact", []],
  ])("%s", (prompt, expected) => expect(turn(lines, prompt)).toEqual(expected));

  test("a `!` command is a tool", () => expect(lines).toContain("shell done: echo bang => bang"));

  test("rewound turns and injected text are gone", () =>
    expect(lines.join()).not.toMatch(/rewindme|<|being continued/));

  test("facts", () =>
    expect(facts).toEqual({ title: "My title", model: "claude-opus-5-6", usage: { contextTokens: 1020 } }));
});

const call = claudeRecord("assistant", "call", null, [
  { type: "tool_use", id: "t", name: "Bash", input: { command: "ls" } },
]);

test.each<[string, object[], string[]]>([
  [
    "a paste loses its wrapper",
    [claudeRecord("user", "a", null, 'see\n\n<pasted_content id="bd76">\na\n$1\n</pasted_content id="bd76">\n')],
    ["user: see\na\n$1"],
  ],
  [
    "typed text that looks like bookkeeping stays a prompt",
    [{ ...claudeRecord("user", "a", null, "<bash-input>x</bash-input>"), origin: { kind: "human" } }],
    ["user: <bash-input>x</bash-input>"],
  ],
  [
    "a prompt sent mid-turn leaves the call running",
    [
      call,
      { type: "attachment", uuid: "q", parentUuid: "call", attachment: { type: "queued_command", prompt: "also" } },
    ],
    ["shell running: ls", "user: also"],
  ],
  [
    "an API error is readable",
    [
      {
        ...claudeRecord("assistant", "a", null, 'API Error: 529 {"error":{"message":"Overloaded"}}'),
        isApiErrorMessage: true,
      },
    ],
    ["error: API Error: 529 Overloaded"],
  ],
  [
    "version 1: an inline subagent is hidden",
    [call, { ...claudeRecord("user", "s", null, "inner"), isSidechain: true }],
    ["shell running: ls"],
  ],
  [
    "a subagent's own file is shown",
    [{ ...claudeRecord("user", "s", null, "inner"), isSidechain: true, agentId: "x" }],
    ["user: inner"],
  ],
  [
    "a missing parent drops nothing",
    [claudeRecord("user", "a", null, "one"), claudeRecord("user", "b", "lost", "two")],
    ["user: one", "user: two"],
  ],
  [
    "a rewind to the first prompt",
    ["one", "two"].map((text) => ({
      ...claudeRecord("user", text, null, text),
      origin: { kind: "human" },
      turnPosition: { turnIndex: 1 },
    })),
    ["user: two"],
  ],
])("%s", async (_name, records, expected) => expect(await outlineOf(claudeFormat, saved(records))).toEqual(expected));
