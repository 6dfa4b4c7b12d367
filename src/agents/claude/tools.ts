import type { ToolCall, ToolCategory } from "../../protocol/item.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import {
  diffTexts,
  jsonCall,
  listField,
  questionCall,
  shellCall,
  todoCall,
  toolCall,
  withDiff,
} from "../conversation/tool-call.ts";

/** Tools that are shown by their arguments: the category, then the arguments that can sum the call up. */
const BY_ARGUMENTS = new Map<string, [ToolCategory, ...string[]]>([
  ["Read", ["read", "file_path"]],
  ["NotebookRead", ["read", "notebook_path"]],
  ["NotebookEdit", ["edit", "notebook_path"]],
  ["LS", ["search", "path"]],
  ["Glob", ["search", "pattern"]],
  ["Grep", ["search", "pattern"]],
  ["ToolSearch", ["search", "query"]],
  ["WebFetch", ["web", "url"]],
  ["WebSearch", ["web", "query"]],
  ["Agent", ["subagent", "description", "prompt"]],
  ["Task", ["subagent", "description", "prompt"]],
  ["TaskCreate", ["todo", "subject"]],
  ["TaskUpdate", ["todo", "subject", "status"]],
  ["TaskList", ["todo"]],
  ["EnterPlanMode", ["plan"]],
  ["Skill", ["other", "skill", "command"]],
]);

export function describeClaudeTool(name: string, input: unknown): ToolCall {
  const mcp = /^mcp__(.+?)__(.+)$/.exec(name);
  if (mcp) return jsonCall(name, "mcp", `${mcp[1]}: ${mcp[2]}`, input);
  const [category, ...fields] = BY_ARGUMENTS.get(name) ?? ["other"];
  return describeKnown(name, input) ?? jsonCall(name, category, stringField(input, ...fields), input);
}

function describeKnown(name: string, input: unknown): ToolCall | undefined {
  const path = stringField(input, "file_path");
  switch (name) {
    case "Bash":
    case "PowerShell": {
      const command = stringField(input, "command");
      return command === undefined ? jsonCall(name, "shell", undefined, input) : shellCall(name, command);
    }
    case "Write": {
      const content = stringField(input, "content");
      if (content === undefined) return jsonCall(name, "write", path, input);
      return withDiff(toolCall(name, "write", path, path), diffTexts("", content));
    }
    case "Edit":
      return describeEdits(name, input, [input]);
    case "MultiEdit":
      return describeEdits(name, input, listField(input, "edits"));
    case "TodoWrite":
      return todoCall(name, input);
    case "AskUserQuestion":
      return questionCall(name, input);
    case "ExitPlanMode":
    case "exit_plan_mode": {
      const plan = stringField(input, "plan");
      return toolCall(name, "plan", plan?.trim().split("\n", 1)[0]?.replace(/^#+/, ""), plan);
    }
    default:
      return undefined;
  }
}

function describeEdits(name: string, input: unknown, edits: unknown[]): ToolCall {
  const path = stringField(input, "file_path");
  const diffs = edits.map((edit) =>
    diffTexts(stringField(edit, "old_string") ?? "", stringField(edit, "new_string") ?? ""),
  );
  if (path === undefined || !diffs.every(Boolean)) return jsonCall(name, "edit", path, input);
  const everywhere = edits.some((edit) => isRecord(edit) && edit.replace_all === true);
  return withDiff(toolCall(name, "edit", path, everywhere ? `${path} (every occurrence)` : path), diffs.join("\n"));
}
