import type { ToolCall, ToolItem } from "../../protocol/item.ts";
import { plainText } from "../../protocol/text.ts";
import { contentText } from "../conversation/content.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { imagesIn } from "../conversation/images.ts";
import { parse, stringField } from "../conversation/lenient.ts";
import {
  diffTexts,
  jsonCall,
  listField,
  shellCall,
  toolCall,
  withDiff,
  USERS_SHELL,
} from "../conversation/tool-call.ts";
import type { Extras } from "../conversation/transcript.ts";
import { type FileChange, ToolRecord } from "./records.ts";
import { bareCommand } from "./tools-command.ts";

const STATUSES = new Map<string | undefined, ToolItem["status"]>([
  ["inProgress", "running"],
  ["in_progress", "running"],
  ["failed", "failed"],
  ["declined", "denied"],
  ["interrupted", "cancelled"],
]);

/**
 * The tool that an app-server item stands for, or undefined if it is none. The rollout keeps the same items in
 * another spelling, and its reader calls this too.
 */
export function liveCodexTool(item: unknown): ToolItem | undefined {
  const record = parse(ToolRecord, item);
  const call = record && describe(record);
  if (!record || !call) return undefined;
  const output = plainText(outputOf(record)).trimEnd();
  const failed = record.success === false || record.result?.isError;
  const status = STATUSES.get(record.status) ?? (failed ? "failed" : "done");
  return { ...call, id: record.id, kind: "tool", status, ...(output && { output }) };
}

/** The pictures and the subagent of a rollout's tool item. */
export function toolExtras(item: JsonRecord): Extras {
  const viewed =
    item.type === "ImageView" || item.type === "ImageGeneration" ? stringField(item, "path", "saved_path") : undefined;
  const returned = imagesIn([...listField(item.result, "content"), ...listField(item, "content_items")]);
  return {
    images: viewed ? [{ path: viewed.replace(/^file:\/\//, "") }] : returned,
    agentId: stringField(item, "agent_thread_id") ?? listField(item, "receiver_thread_ids").map(String)[0],
  };
}

function describe(item: ToolRecord): ToolCall | undefined {
  switch (item.type.toLowerCase()) {
    case "commandexecution":
      return shellCall(
        /^user_?shell$/i.test(item.source ?? "") ? USERS_SHELL : "exec_command",
        bareCommand(item.command ?? ""),
      );
    case "filechange":
      return describeChanges(item.changes ?? []);
    case "mcptoolcall":
      return jsonCall(`mcp__${item.server}__${item.tool}`, "mcp", `${item.server}: ${item.tool}`, item.arguments);
    case "dynamictoolcall":
      return jsonCall(item.tool ?? "tool", "other", undefined, item.arguments);
    case "websearch":
      return toolCall("web_search", "web", item.query || stringField(item.action, "query", "url"));
    case "imageview":
      return toolCall("view_image", "read", item.path?.replace(/^file:\/\//, ""));
    case "imagegeneration":
      return toolCall("image_generation", "other", "Generate an image");
    case "collabagenttoolcall": {
      const name = (item.tool ?? "agent").replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      return toolCall(name, "subagent", item.prompt, item.prompt);
    }
    case "subagentactivity":
      return toolCall("subagent", "subagent", `${item.agentPath ?? item.agent_path ?? "Subagent"} ${item.kind ?? ""}`);
    default:
      return undefined;
  }
}

function outputOf(item: ToolRecord): string {
  return (
    item.aggregatedOutput ??
    item.aggregated_output ??
    item.error?.message ??
    contentText(item.result?.content ?? item.contentItems ?? item.content_items)
  );
}

export function describeChanges(unordered: FileChange[]): ToolCall {
  // The rollout's order is that of a hash map.
  const changes = unordered.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const files = changes.map(({ path, kind }) => {
    if (kind.move_path) return `${path} → ${kind.move_path}`;
    return kind.type === "delete" ? `${path} (deleted)` : path;
  });
  const category = changes.every((change) => change.kind.type === "add") ? "write" : "edit";
  const diff = changes.flatMap((change) => [`+++ ${change.kind.move_path ?? change.path}`, hunksOf(change)]);
  return withDiff(
    toolCall("apply_patch", category, files.join(", "), files.join("\n")),
    diff.filter(Boolean).join("\n"),
  );
}

function hunksOf({ kind, diff = "" }: FileChange): string {
  if (kind.type === "add") return diffTexts("", diff);
  if (kind.type === "delete") return diffTexts(diff, "");
  return diff.replace(/\n\nMoved to: .*$/, "").replace(/\n$/, "");
}
