import { parseJson } from "../../platform/files.ts";
import { isRecord, stringField } from "./lenient.ts";

export const IMAGE = "[Image]";
export const INTERRUPTED = "Interrupted";
export const DAMAGED = "A damaged record of the conversation's file is left out here";
export const CUT_OFF = "The last record of the conversation's file is cut off, and is left out";
export const COMPACTED = "Conversation compacted";

/** The text of a string, or of a list of content blocks as MCP and the model APIs write them. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) return "";
  return content
    .flatMap((block) => stringField(block, "text") ?? (/image/i.test(stringField(block, "type") ?? "") ? IMAGE : []))
    .join("\n");
}

export function tagged(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = text.lastIndexOf(`</${tag}>`);
  return start >= 0 && end > start ? text.slice(start + tag.length + 2, end) : undefined;
}

/** Replaces the JSON in an API error, which may hold more JSON, by its message. */
export function readableError(text: string): string {
  const start = text.indexOf("{");
  const end = text.lastIndexOf("}") + 1;
  const body = start < 0 ? undefined : parseJson(text.slice(start, end));
  if (!isRecord(body)) return text;
  const message = stringField(body.error, "message") ?? stringField(body, "message", "error", "detail");
  return message ? text.slice(0, start) + readableError(message).trim() + text.slice(end) : text;
}
