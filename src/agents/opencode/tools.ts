import type { ToolCall, ToolItem } from "../../protocol/item.ts";
import { quotedAnswers } from "../conversation/answers.ts";
import type { OpenCall } from "../conversation/format.ts";
import { stringField } from "../conversation/lenient.ts";
import { diffTexts, jsonCall, questionCall, shellCall, todoCall } from "../conversation/tool-call.ts";
import { patchedPaths, toolCall, withDiff } from "../conversation/tool-call.ts";
import type { Part } from "./database.ts";

const DENIAL = /^The user (rejected permission|dismissed this question)/;
const OWN_WITH_UNDERSCORE = /^(plan_(enter|exit)|external_directory|doom_loop)$/;

export function describeCall(name: string, input: unknown): ToolCall {
  const field = (...names: string[]): string | undefined => stringField(input, ...names);
  const path = field("filePath");
  switch (name) {
    case "bash":
      return shellCall(name, field("command") ?? "");
    case "read":
      return jsonCall(name, "read", path, input);
    case "write":
      return withDiff(toolCall(name, "write", path), diffTexts("", field("content") ?? ""));
    case "edit":
      return withDiff(toolCall(name, "edit", path), diffTexts(field("oldString") ?? "", field("newString") ?? ""));
    case "apply_patch":
      return toolCall(name, "edit", editedPaths(input).join(", "), field("patchText"));
    case "glob":
    case "grep":
    case "list":
      return jsonCall(name, "search", field("pattern", "path"), input);
    case "webfetch":
    case "websearch":
      return jsonCall(name, "web", field("url", "query"), input);
    case "todowrite":
      return todoCall(name, input);
    case "question":
      return questionCall(name, input);
    case "plan_exit":
      return toolCall(name, "plan", "Leave plan mode");
    case "task":
      return jsonCall(name, "subagent", field("description", "prompt"), input);
    case "skill":
      return jsonCall(name, "other", field("name"), input);
    default:
      // A tool of an MCP server is named SERVER_TOOL.
      return jsonCall(name, name.includes("_") && !OWN_WITH_UNDERSCORE.test(name) ? "mcp" : "other", undefined, input);
  }
}

export function editedPaths(input: unknown): string[] {
  const patched = patchedPaths(stringField(input, "patchText"));
  return [stringField(input, "filePath"), ...patched].filter((path) => path !== undefined);
}

/** For a call that has ended. */
export function statusOf({
  error,
  output,
  metadata,
}: NonNullable<Part["state"]>): Exclude<ToolItem["status"], "running"> {
  if (metadata?.interrupted || (output?.endsWith("metadata>") && output.includes("User aborted the command")))
    return "cancelled";
  if (error !== undefined) return DENIAL.test(error) ? "denied" : "failed";
  return metadata?.exit === undefined || metadata.exit === 0 ? "done" : "failed";
}

export function usersWordsIn(
  call: OpenCall | undefined,
  output = "",
  error = "",
): Pick<ToolItem, "answers" | "reason"> {
  if (DENIAL.test(error)) return { reason: /with the following feedback: ([\s\S]*)/.exec(error)?.[1] };
  const answers = call?.name === "question" ? quotedAnswers(call.input, output) : undefined;
  return { answers: answers?.filter(({ text }) => text !== "Unanswered") };
}

/** A denial ends the turn, unless it comes with the user's words. */
export function isBareDenial(error = ""): boolean {
  return DENIAL.test(error) && !error.includes("with the following feedback");
}
