// What the user said to a question, a plan or an approval, as each agent saves it.
import { expect, test } from "vitest";
import { claudeFormat } from "../../../src/agents/claude/reader.ts";
import { answersIn } from "../../../src/agents/codex/reader-calls.ts";
import { quotedAnswers } from "../../../src/agents/conversation/answers.ts";
import type { ConversationFormat } from "../../../src/agents/conversation/format.ts";
import { geminiFormat } from "../../../src/agents/gemini/reader.ts";
import { usersWordsIn } from "../../../src/agents/opencode/tools.ts";
import { questionText, statusLabel, usersWords } from "../../../src/protocol/tool-text.ts";
import { fixture, readWhole, saved } from "./support.ts";

async function rows(format: ConversationFormat, path: string): Promise<(string | undefined)[][]> {
  const { items } = await readWhole(format, path);
  return items.flatMap((item) =>
    item.kind === "tool" ? [[statusLabel(item), usersWords(item), questionText(item)]] : [],
  );
}

test.each([
  ["claude/interactive.jsonl", claudeFormat],
  ["gemini/session.jsonl", geminiFormat],
])("%s has its question as text, and the answer", async (name, format) => {
  expect(await rows(format, fixture(name))).toContainEqual([
    "answered",
    "Red",
    "Which colour?\n- Red: Warm\n- Blue: Cool",
  ]);
});

test.each([
  ["exit_plan_mode", "Plan approved. Switching to Default mode.", "approved", undefined],
  [
    "exit_plan_mode",
    "Plan rejected. User feedback: a\n\nb\n\nThe plan is stored at: /p\nRevise the plan.",
    "sent back",
    "a\n\nb",
  ],
  ["exit_plan_mode", "Plan rejected. No feedback provided.\n\nThe plan is stored at: /p", "sent back", undefined],
  ["exit_plan_mode", "User cancelled the plan approval dialog.", "cancelled", undefined],
  ["enter_plan_mode", "Switching to Plan mode.", "done", undefined],
  ["ask_user", "User dismissed ask_user dialog without answering.", "not answered", undefined],
])("Gemini CLI's %s with %j is %s", async (name, output, label, words) => {
  const result = [{ functionResponse: { id: "c", name, response: { output } } }];
  const path = saved([
    { id: "m", type: "gemini", content: "", toolCalls: [{ id: "c", name, args: {}, status: "success", result }] },
  ]);
  expect(await rows(geminiFormat, path)).toEqual([[label, words, undefined]]);
});

test.each([
  [
    "Bash",
    "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse pnpm",
    "denied",
    "use pnpm",
  ],
  ["Bash", "A hook forbids this", "denied", undefined],
  ["Bash", "The user denied this.", "denied", undefined],
  ["ExitPlanMode", "add tests", "sent back", "add tests"],
])("Claude Code's %s that was refused with %j", async (name, content, label, words) => {
  const refusal = { type: "tool_result", tool_use_id: "c", is_error: true, content };
  const path = saved([
    { type: "assistant", uuid: "a", message: { content: [{ type: "tool_use", id: "c", name, input: {} }] } },
    { type: "user", uuid: "u", parentUuid: "a", toolDenialKind: "permission-rule", message: { content: [refusal] } },
  ]);
  expect(await rows(claudeFormat, path)).toEqual([[label, words, undefined]]);
});

test("quotes and full stops in an answer do not end it", () => {
  const input = { questions: [{ question: 'Say "hi"?' }, { question: "Skipped?" }, { question: "Why?" }] };
  const output = `User has answered your questions: "Say "hi"?"="a", "b"", "Why?"="He said "no". Twice". You can now continue.`;
  expect(quotedAnswers(input, output)).toEqual([
    { question: 'Say "hi"?', text: 'a", "b"' },
    { question: "Why?", text: 'He said "no". Twice' },
  ]);
});

test("Codex's note and OpenCode's feedback lose their labels", () => {
  const output = JSON.stringify({ answers: { colour: { answers: ["Blue", "user_note: dark"] } } });
  expect(answersIn({ questions: [{ id: "colour", question: "Which?" }] }, output)).toEqual([
    { question: "Which?", text: "Blue, dark" },
  ]);
  const error = "The user rejected permission to use this specific tool call with the following feedback: use c.txt";
  expect(usersWordsIn(undefined, undefined, error)).toEqual({ reason: "use c.txt" });
});
