// How each reader tells the end of a turn. The records are cut down from those of the real CLIs.
import { appendFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { claudeFormat } from "../../../src/agents/claude/reader.ts";
import { codexFormat } from "../../../src/agents/codex/reader.ts";
import { followConversation } from "../../../src/agents/conversation/follow.ts";
import type { ConversationFormat, Ending } from "../../../src/agents/conversation/format.ts";
import { geminiFormat } from "../../../src/agents/gemini/reader.ts";
import { jsonLines, outline, outlineOf, saved } from "./support.ts";

type Case = [name: string, records: object[], ends: Ending[]];

const COMPLETED: Ending = { outcome: "completed" };
const DENIED: Ending = { outcome: "interrupted", cause: "denied" };

/** Gives each record a time, and the ids that the three agents want. */
function stamped(records: object[]): object[] {
  return records.map((record, index) => ({
    timestamp: new Date(1_000_000 + index).toISOString(),
    ordinal: index,
    id: `r${index}`,
    uuid: `r${index}`,
    parentUuid: index > 0 ? `r${index - 1}` : null,
    ...record,
  }));
}

function follow(format: ConversationFormat, path: string): ReturnType<typeof followConversation> {
  const followed = followConversation(format, path, () => undefined);
  onTestFinished(() => followed.close());
  return followed;
}

function testEnds(format: ConversationFormat, cases: Case[]): void {
  test.each(cases)("%s", (_name, records, ends) => {
    const { turnEnds } = follow(format, saved(stamped(records)));
    expect(turnEnds).toEqual(ends.map((end) => ({ ...end, at: expect.any(Number) })));
  });
}

describe("Claude Code", () => {
  const user = (content: unknown, more = {}): object => ({ type: "user", message: { content }, ...more });
  const reply = (content: unknown, reason: string | null, more = {}): object => ({
    type: "assistant",
    message: { content, stop_reason: reason },
    ...more,
  });
  const error = (more: object): object => reply("No", "stop_sequence", { isApiErrorMessage: true, ...more });
  const blocked = (more: object): object => ({
    type: "system",
    subtype: "informational",
    content: "UserPromptSubmit operation blocked by hook:\n[[ -f x ] || check]: No secrets\n\n\nOriginal prompt: hi",
    preventContinuation: true,
    ...more,
  });
  const [hi, duration] = [user("hi"), { type: "system", subtype: "turn_duration" }];
  const call = reply([{ type: "tool_use", id: "t", name: "Bash", input: {} }], "tool_use");
  const denial = user([{ type: "tool_result", tool_use_id: "t", is_error: true }], { toolDenialKind: "user-rejected" });
  const interrupt = user("[Request interrupted by user]");

  testEnds(claudeFormat, [
    ["a last reply", [hi, reply("yes", "end_turn"), duration], [COMPLETED]],
    ["a reply with no stop reason", [hi, reply("yes", null), duration], [COMPLETED]],
    ["a call", [hi, call], []],
    ["a Stop hook", [hi, reply("yes", "end_turn"), user("Stop hook feedback:\nmore", { isMeta: true })], []],
    ["an error", [hi, error({ error: "rate_limit" }), duration], [{ outcome: "failed", reason: "No" }]],
    [
      "a refused credential",
      [hi, error({ error: "authentication_failed" })],
      [{ outcome: "failed", reason: "No", cause: "signed_out" }],
    ],
    [
      "a limit",
      [hi, error({ quotaLimits: { status: "rejected", resetsAt: 5 } }), duration],
      [{ outcome: "limited", reason: "No", resetsAt: 5000 }],
    ],
    ["a denial", [hi, call, denial, interrupt, duration], [DENIED]],
    ["a stop after a denial", [hi, call, denial, reply("so", null), interrupt], [{ outcome: "interrupted" }]],
    [
      "a blocked prompt",
      [blocked({ promptSubmitEnding: { ending: { reason: "Its field" } } })],
      [{ outcome: "refused", reason: "Its field" }],
    ],
    ["a blocked prompt of an older release", [blocked({})], [{ outcome: "refused", reason: "No secrets" }]],
    ["a shell command", [user("<bash-input>ls</bash-input>"), user("<bash-stdout>a</bash-stdout>")], [COMPLETED]],
    ["a command", [user("<command-name>/compact</command-name>")], []],
  ]);

  test("a rewind that is not saved yet holds in a long file, until the conversation goes on", () => {
    const records = stamped(Array.from({ length: 400 }, (_, index) => user(`${index} `.padEnd(5000, "x"))));
    const path = saved(records);
    const followed = follow(claudeFormat, path);
    const newest = (limit: number): string[] => followed.newestPage(limit).items.map(({ id }) => id);
    followed.dropFrom("r398");
    expect([newest(1), newest(300).at(-1), newest(300).length]).toEqual([["r397"], "r397", 300]);
    appendFileSync(path, jsonLines([user("anew", { uuid: "anew", parentUuid: "r397" })]));
    followed.catchUp();
    expect([newest(2), newest(300).slice(-2)]).toEqual([
      ["r397", "anew"],
      ["r397", "anew"],
    ]);
  });
});

describe("Codex", () => {
  const event = (type: string, more = {}): object => ({ type: "event_msg", payload: { type, ...more } });
  const item = (one: object): object => event("item_completed", { item: one });
  const model = (payload: object): object => ({ type: "response_item", payload: { call_id: "c", ...payload } });
  const begun = [event("task_started"), item({ type: "UserMessage", id: "u", content: "hi" })];
  const failure = (info: unknown): object =>
    event("task_complete", { error: { message: "No", codex_error_info: info } });
  const declined = item({ type: "CommandExecution", id: "x", command: "ls", status: "declined" });
  const limits = { primary: { used_percent: 100, resets_at: 5 }, secondary: { used_percent: 40, resets_at: 9 } };

  testEnds(codexFormat, [
    ["a turn", [...begun, event("task_complete")], [COMPLETED]],
    ["an error", [...begun, failure("other")], [{ outcome: "failed", reason: "No" }]],
    [
      "a refused credential",
      [...begun, failure({ http_connection_failed: { http_status_code: 401 } })],
      [{ outcome: "failed", reason: "No", cause: "signed_out" }],
    ],
    [
      "a limit",
      [...begun, event("token_count", { rate_limits: limits }), failure("usage_limit_exceeded")],
      [{ outcome: "limited", reason: "No", resetsAt: 5000 }],
    ],
    ["a stop", [...begun, event("turn_aborted")], [{ outcome: "interrupted" }]],
    ["a denial", [...begun, declined, event("turn_aborted")], [DENIED]],
    ["a blocked prompt", [event("task_started"), event("task_complete")], [{ outcome: "refused" }]],
  ]);

  test("a call that Codex refuses is a failed row, and one that the user denies has no second row", async () => {
    const script = model({
      type: "custom_tool_call",
      name: "exec",
      input: 'text(await tools.exec_command({"cmd":"ls"}));',
    });
    const failed = model({
      type: "custom_tool_call_output",
      output: "Script failed\nWall time 0.1 seconds\nOutput:\nScript error:\nNot by this policy",
    });
    const direct = [
      model({ type: "function_call", name: "exec_command", arguments: '{"cmd":"ls"}' }),
      model({ type: "function_call_output", output: "Not by this policy" }),
    ];
    const rows = (records: object[]): Promise<string[]> => outlineOf(codexFormat, saved(stamped(records)));
    expect(await rows([script, failed])).toEqual(["shell failed: ls => Not by this policy"]);
    expect(await rows(direct)).toEqual(["shell failed: ls => Not by this policy"]);
    expect(await rows([script, declined, failed])).toEqual(["shell denied: ls"]);
  });
});

describe("Gemini CLI", () => {
  const say = (type: string, content: string, more = {}): object => ({ type, content, ...more });
  const [hi, yes] = [
    say("user", "hi"),
    say("gemini", "yes", { id: "g", timestamp: new Date(1_000_001).toISOString() }),
  ];
  const calling = (call: object): object => ({ ...yes, toolCalls: [{ id: "t", name: "read_file", ...call }] });
  const blocked = say("warning", "Agent execution blocked: More");
  const goOn = say("user", "More", { displayContent: "hi" });
  const quota = "API Error: You have exhausted your daily quota on this model.";

  testEnds(geminiFormat, [
    ["a last reply", [hi, yes], [COMPLETED]],
    ["a reply that gains a call", [hi, yes, calling({ status: "scheduled" })], []],
    ["an error", [hi, say("error", "[API Error: No]")], [{ outcome: "failed", reason: "API Error: No" }]],
    ["an error of a command", [say("error", "No such model")], []],
    ["a quota", [hi, say("error", `[${quota}]`)], [{ outcome: "limited", reason: quota }]],
    [
      "a denial",
      [hi, yes, calling({ status: "cancelled", result: "User denied execution." }), say("info", "Request cancelled.")],
      [DENIED],
    ],
    ["a blocked prompt", [blocked], [{ outcome: "refused", reason: "More" }]],
    ["a hook that makes it go on", [hi, yes, blocked, goOn], []],
    [
      "a shell command",
      [
        say(
          "user",
          "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```",
        ),
      ],
      [COMPLETED],
    ],
  ]);

  test("a hook that makes it go on does not repeat the prompt", () => {
    const { items } = follow(geminiFormat, saved(stamped([hi, yes, blocked, goOn]))).newestPage(10);
    expect(items.map(outline)).toEqual(["user: hi", "assistant: yes", "info: Agent execution blocked: More"]);
  });
});
