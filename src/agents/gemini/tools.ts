import type { ToolCall, ToolCategory } from "../../protocol/item.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import {
  diffTexts,
  jsonCall,
  questionCall,
  shellCall,
  todoCall,
  toolCall,
  withDiff,
} from "../conversation/tool-call.ts";

/** The category, then the arguments that can sum the call up. */
const TOOLS = new Map<string, [ToolCategory, ...string[]]>([
  ["run_shell_command", ["shell"]],
  ["write_file", ["write", "file_path"]],
  ["replace", ["edit", "file_path"]],
  ["read_file", ["read", "file_path", "absolute_path"]],
  ["read_many_files", ["read"]],
  ["list_directory", ["search", "dir_path", "path"]],
  ["glob", ["search", "pattern"]],
  ["grep_search", ["search", "pattern"]],
  ["search_file_content", ["search", "pattern"]],
  ["google_web_search", ["web", "query"]],
  ["web_fetch", ["web", "url", "prompt"]],
  ["invoke_agent", ["subagent", "prompt", "agent_name"]],
  ["delegate_to_agent", ["subagent", "objective", "agent_name"]],
  ["codebase_investigator", ["subagent", "objective"]],
  ["enter_plan_mode", ["plan", "reason"]],
  ["exit_plan_mode", ["plan", "plan_filename", "plan_path"]],
  ["activate_skill", ["other", "name"]],
  ["save_memory", ["other", "fact"]],
  ["update_topic", ["other", "title", "summary"]],
]);

export function describeGeminiTool(name: string, input: unknown): ToolCall {
  // Server and tool are joined by an underscore, which both may contain.
  if (name.startsWith("mcp_")) return jsonCall(name, "mcp", name.slice("mcp_".length), input);
  if (name === "ask_user") return questionCall(name, input);
  if (name === "write_todos") return todoCall(name, input);
  const [category, ...fields] = TOOLS.get(name) ?? ["other"];
  const summary = stringField(input, ...fields);
  const command = category === "shell" ? stringField(input, "command") : undefined;
  if (command !== undefined) return shellCall(name, command);
  const diff = requestedDiff(category, input);
  if (!diff || summary === undefined) return jsonCall(name, category, summary, input);
  const everywhere = isRecord(input) && (input.allow_multiple === true || Number(input.expected_replacements) > 1);
  return withDiff(toolCall(name, category, summary, everywhere ? `${summary} (every occurrence)` : summary), diff);
}

function requestedDiff(category: ToolCategory, input: unknown): string {
  if (category === "write") return diffTexts("", stringField(input, "content") ?? "");
  if (category !== "edit") return "";
  return diffTexts(stringField(input, "old_string") ?? "", stringField(input, "new_string") ?? "");
}
