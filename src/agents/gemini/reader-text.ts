import { parseJson } from "../../platform/files.ts";
import { answersTo } from "../conversation/answers.ts";
import { IMAGE, readableError, tagged } from "../conversation/content.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import type { ToolResult } from "../conversation/transcript.ts";
import type { Message, Part, SavedCall } from "./records.ts";

const INJECTED = /^\s*(?:<(?:session|loaded)_context>|User has manually exited Plan Mode\.|System: Please continue\.$)/;
const HOOK_CONTEXT = /<hook_context>[\s\S]*?<\/hook_context>/g;
const INLINED_FILES = "--- Content from referenced files ---";
const PLAN_FEEDBACK = /^Plan rejected\. User feedback: ([\s\S]*)\n\nThe plan is stored at: /;
const SHELL_MODE =
  /^I ran the following shell command:\n```sh\n([\s\S]*?)\n```\n\nThis produced the following result:\n```\n([\s\S]*?)\n?```$/;

export function partsText(parts: Part[] | undefined): string {
  return (parts ?? []).map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
}

/** What the user typed; empty for tool results and injected context. */
export function promptText({ content = [], displayContent }: Message): string {
  if (content.some((part) => part.functionResponse)) return "";
  const parts = (displayContent ?? content).filter((part) => !INJECTED.test(part.text ?? ""));
  const text = parts.map((part) => part.text ?? (part.inlineData ? ` ${IMAGE} ` : "")).join("");
  return (text.split(INLINED_FILES, 1)[0] ?? "").replace(HOOK_CONTEXT, "").trim();
}

/** A `!` command reaches the file as a message that tells the model about it. */
export function shellModeRun(text: string): { command: string; output: string } | undefined {
  const [, command, output] = SHELL_MODE.exec(text) ?? [];
  return command === undefined || output === undefined ? undefined : { command, output };
}

export function thinkingText({ thoughts = [] }: Message): string {
  return thoughts
    .map(({ subject, description }) => [subject && `**${subject}**`, description].filter(Boolean).join("\n"))
    .join("\n\n");
}

export function errorText(text: string): string {
  return readableError(text).replace(/^\[(API Error: [\s\S]*)\]/, "$1");
}

/** Undefined while the call is waiting or running. */
export function callResult(call: SavedCall): ToolResult | undefined {
  const response = call.result?.find((part) => part.functionResponse)?.functionResponse?.response;
  const sent = response?.error ?? response?.output ?? partsText(call.result);
  const text = sent.trimStart().startsWith("<untrusted_context>")
    ? (tagged(sent, "untrusted_context") ?? sent).replace(/^\n/, "")
    : sent;
  switch (call.status) {
    case "success":
      if (call.name === "run_shell_command") return shellResult(text);
      if (call.name === "ask_user") return questionResult(call, text);
      if (call.name === "exit_plan_mode") return planResult(text);
      return { status: "done", output: text, diff: stringField(call.resultDisplay, "fileDiff") };
    case "error":
      if (call.name === "run_shell_command" && text.startsWith("Output: "))
        return { ...shellResult(text), status: "failed" };
      return { status: /^Tool execution (?:blocked|denied)/.test(text) ? "denied" : "failed", output: text };
    case "cancelled":
      return { status: /User (?:denied|did not allow)/.test(text) ? "denied" : "cancelled" };
    default:
      return undefined;
  }
}

function questionResult(call: SavedCall, text: string): ToolResult {
  const sent = parseJson(text);
  const given = isRecord(sent) ? sent.answers : undefined;
  const isKnown = isRecord(given) || text.startsWith("User dismissed");
  const answers = isKnown ? answersTo(call.args, ({ index }) => stringField(given, String(index))) : undefined;
  return { status: "done", output: stringField(call, "resultDisplay") ?? text, answers };
}

/** To Gemini, the call has succeeded whatever the user said to the plan. */
function planResult(text: string): ToolResult {
  if (text.startsWith("User cancelled")) return { status: "cancelled" };
  if (!text.startsWith("Plan rejected.")) return { status: text.startsWith("Error") ? "failed" : "done", output: text };
  return { status: "denied", output: text, reason: PLAN_FEEDBACK.exec(text)?.[1] };
}

function shellResult(text: string): ToolResult {
  const output = text
    .trimEnd()
    .replace(/\nProcess Group PGID: .*$/, "")
    .replace(/^Command: [\s\S]*?\nDirectory: .*\n(?=Output: )/, "")
    .replace(
      /(?:\n(?:Error: \(none\)|Exit Code: 0|Signal: (?:0|\(none\))|Background PIDs: \(none\)))+(?=\nExit Code: \d+\n|$)/g,
      "",
    )
    .replace(/^Output: (?:\(empty\)\n?)?/, "");
  if (text.startsWith("Command was cancelled by user")) return { status: "cancelled", output };
  return {
    status: /(?:^|\n)Exit Code: [1-9]\d*(?:\n(?:Signal|Background PIDs): .*)*$/.test(output) ? "failed" : "done",
    output,
  };
}
