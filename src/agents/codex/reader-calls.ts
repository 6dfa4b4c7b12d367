import { parseJson } from "../../platform/files.ts";
import type { ToolCall } from "../../protocol/item.ts";
import { type Answers, answersTo } from "../conversation/answers.ts";
import { contentText } from "../conversation/content.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, parse, stringField } from "../conversation/lenient.ts";
import { jsonCall, listField, questionCall, shellCall, todoCall, toolCall } from "../conversation/tool-call.ts";
import type { ToolResult } from "../conversation/transcript.ts";
import { CommandOutput, type FileChange } from "./records.ts";
import { bareCommand } from "./tools-command.ts";
import { describeChanges } from "./tools.ts";

const SINGLE_CALL_SCRIPT = /^text\(await tools\.(\w+)\(([\s\S]*)\)\);?\s*$/;
export const SCRIPT_OPTIONS = /^\/\/ @exec:.*\n/;
const PATCH_FILE = /^\*\*\* (Add|Update|Delete) File: (.*)$/;
const OUTPUT_HEADER = /^(?:Script \w+|Exit code: |Chunk ID: |Wall time).*\n(?:.*\n){0,5}?Output:\n+/;

/** The name of the tool in one of the model's `*_call` items. That of an MCP tool includes its server. */
export function callName(item: JsonRecord): string {
  const tool = stringField(item, "name") ?? stringField(item, "type")?.replace(/_call$/, "") ?? "";
  const namespace = stringField(item, "namespace");
  return namespace?.startsWith("mcp__") ? `${namespace.replace(/__$/, "")}__${tool}` : tool;
}

/** A call as the model made it. Legacy rollouts keep nothing else. */
export function describeCall(name: string, input: unknown): ToolCall {
  const mcp = /^mcp__(.+?)__(.+)$/.exec(name);
  if (mcp) return jsonCall(name, "mcp", `${mcp[1]}: ${mcp[2]}`, input);
  switch (name) {
    case "exec":
      return typeof input === "string" ? describeScript(input) : jsonCall(name, "other", undefined, input);
    case "shell":
    case "local_shell":
    case "container.exec":
    case "shell_command":
    case "exec_command": {
      const words = listField(input, "command").map(String);
      if (words[0] === "apply_patch") return describePatch(words[1] ?? "");
      return shellCall(name, stringField(input, "cmd", "command") ?? bareCommand(words));
    }
    case "apply_patch":
      return describePatch(typeof input === "string" ? input : (stringField(input, "input") ?? ""));
    case "update_plan":
      return todoCall(name, input);
    case "request_user_input":
    case "request_user_input_async":
      return questionCall(name, input);
    case "view_image":
      return toolCall(name, "read", stringField(input, "path"));
    case "web_search":
      return toolCall(name, "web", stringField(input, "query", "url"));
    case "spawn_agent":
      return jsonCall(name, "subagent", stringField(input, "task_name", "message"), input);
    default:
      return jsonCall(name, "other", undefined, input);
  }
}

export function callResult(content: unknown): ToolResult {
  const { header, body, wrapped } = splitOutput(content);
  const output = wrapped?.output ?? (body === "{}" ? "" : body);
  const code =
    wrapped?.exit_code ??
    wrapped?.metadata?.exit_code ??
    Number(/(?:Exit code:|exited with code) (-?\d+)/.exec(header)?.[1] ?? 0);
  const scriptFailed = header.startsWith("Script failed");
  const neverRan = hasNeverRun(content);
  if (neverRan && body.slice(0, 200).includes("rejected by user")) return { status: "denied" };
  if (neverRan && /^aborted(?: by user|$)/.test(body)) return { status: "cancelled" };
  return { status: scriptFailed || code !== 0 ? "failed" : "done", output };
}

/** What the user said to `request_user_input`. */
export function answersIn(input: unknown, output = ""): Answers | undefined {
  const sent = parseJson(output);
  const given = isRecord(sent) ? sent.answers : undefined;
  if (!isRecord(given)) return undefined;
  return answersTo(input, ({ id }) =>
    listField(given[id], "answers")
      .map((part) => String(part).replace(/^user_note: /, ""))
      .join(", "),
  );
}

/** Whether the call never ran. Its output then lacks the header or wrapper that Codex gives a command's output. */
export function hasNeverRun(content: unknown): boolean {
  const { header, wrapped } = splitOutput(content);
  return header.startsWith("Script failed") || (!header && !wrapped);
}

function splitOutput(content: unknown): { header: string; body: string; wrapped: CommandOutput | undefined } {
  const text = isRecord(content) ? (stringField(content, "content") ?? "") : contentText(content);
  const header = OUTPUT_HEADER.exec(text)?.[0] ?? "";
  const body = text.slice(header.length);
  return { header, body, wrapped: body.startsWith("{") ? parse(CommandOutput, parseJson(body)) : undefined };
}

/** In code mode the model writes a script, which is often just one call. */
function describeScript(script: string): ToolCall {
  const [, name, args = ""] = SINGLE_CALL_SCRIPT.exec(script.replace(SCRIPT_OPTIONS, "")) ?? [];
  const input = parseJson(args);
  return name && input !== undefined ? describeCall(name, input) : toolCall("exec", "other", script, script);
}

function describePatch(patch: string): ToolCall {
  const files: (Omit<FileChange, "diff"> & { lines: string[] })[] = [];
  for (const line of patch.trimEnd().split("\n")) {
    const [, action, path] = PATCH_FILE.exec(line) ?? [];
    const file = files.at(-1);
    if (action && path) files.push({ path, kind: { type: action.toLowerCase(), move_path: undefined }, lines: [] });
    else if (file && line.startsWith("*** Move to: ")) file.kind.move_path = line.slice("*** Move to: ".length);
    else if (file && !line.startsWith("*** ")) file.lines.push(file.kind.type === "add" ? line.slice(1) : line);
  }
  if (files.length === 0) return toolCall("apply_patch", "edit", undefined, patch);
  return describeChanges(files.map((file) => ({ ...file, diff: file.lines.join("\n") })));
}
