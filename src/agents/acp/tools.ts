import type { ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import type { ToolCall, ToolCategory } from "../../protocol/item.ts";
import { contentText } from "../conversation/content.ts";
import { type Image, imagesIn } from "../conversation/images.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { diffTexts, jsonCall, questionCall, shellCall, toolCall, withDiff } from "../conversation/tool-call.ts";
import { MCP_SERVER } from "../shared/mcp-script.ts";
import type { Profile } from "./profile.ts";

const KINDS: Partial<Record<ToolKind, [name: string, category: ToolCategory]>> = {
  execute: ["Shell", "shell"],
  read: ["Read", "read"],
  edit: ["Edit", "edit"],
  delete: ["Delete", "edit"],
  move: ["Move", "edit"],
  search: ["Search", "search"],
  fetch: ["Fetch", "web"],
};
const MCP_NAME = new RegExp(`^(mcp_|${MCP_SERVER}[-_])`);

/** An update has only the fields that changed. */
export function mergeCall(known: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
  const call: ToolCallUpdate = { ...known, ...Object.fromEntries(given), toolCallId: update.toolCallId };
  const name = known?.name ?? update.name ?? stringField(update._meta, "toolName");
  return {
    ...call,
    _meta: { ...known?._meta, ...update._meta },
    name: name ?? KINDS[call.kind ?? "other"]?.[0] ?? update.title,
  };
}

/** Some agents announce a call while the model still writes its arguments. */
export function hasArguments({ rawInput, status = "pending" }: ToolCallUpdate): boolean {
  return status !== "pending" || (isRecord(rawInput) && Object.keys(rawInput).length > 0);
}

export function describeCall(profile: Profile, call: ToolCallUpdate): ToolCall {
  const { rawInput: input, kind, locations } = call;
  const [name, title] = [call.name || "Tool", call.title ?? undefined];
  const category = KINDS[kind ?? "other"]?.[1];
  if (name === profile.questionTool) return questionCall(name, input);
  if (name === profile.plan?.tool)
    return toolCall(name, "plan", stringField(input, "plan"), stringField(input, "plan"));
  if (MCP_NAME.test(name)) return jsonCall(name, "mcp", name, input);
  const command = category === "shell" ? stringField(input, "command", "cmd") : undefined;
  if (command) return shellCall(name, command);
  if (category === "shell" && !hasArguments({ ...call, status: "pending" })) return shellCall(name, title ?? "");
  const diffs = call.content?.filter((part) => part.type === "diff") ?? [];
  const paths = (diffs.length > 0 ? diffs : (locations ?? [])).map(({ path }) => path);
  const isAboutFiles = diffs.length > 0 || category === "read" || category === "edit";
  const summary = (isAboutFiles && [...new Set(paths)].join(", ")) || title;
  const diff =
    (category === "edit" && stringField(input, "diff")?.trimStart()) ||
    diffs.map(({ path, oldText, newText }) => `+++ ${path}\n${diffTexts(oldText ?? "", newText)}`).join("\n");
  if (!diff) return jsonCall(name, category ?? "other", summary, input);
  const isNew = diffs.length > 0 && diffs.every(({ oldText }) => !oldText);
  return withDiff(
    toolCall(name, isNew ? "write" : "edit", summary),
    diff.replace(/^(create|delete) file mode .*\n/m, ""),
  );
}

export function resultOf(
  profile: Profile,
  call: ToolCallUpdate,
): { output: string; hasFailed: boolean; images: Image[] } {
  const { rawOutput: raw, status } = call;
  const { output, hasFailed = false } = profile.resultIn?.(raw) ?? {};
  const rawText = typeof raw === "string" ? raw : stringField(raw, "output", "content", "message", "error");
  return {
    output: output ?? (contentText(blocksOf(call)) || rawText || ""),
    hasFailed: hasFailed || status === "failed",
    images: imagesIn(blocksOf(call)),
  };
}

export function blocksOf({ content }: ToolCallUpdate): unknown[] {
  return content?.flatMap((part) => (part.type === "content" ? part.content : [])) ?? [];
}
