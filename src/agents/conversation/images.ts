import { isRecord, stringField } from "./lenient.ts";

/** A picture in a conversation: its bytes, or the file that the agent was shown. */
export type Image = { mediaType: string; base64: string } | { path: string };

/** The pictures in a list of content blocks, as MCP and the three model APIs write them. */
export function imagesIn(content: unknown): Image[] {
  return Array.isArray(content) ? content.filter(isRecord).flatMap((block) => imageOf(block)) : [];
}

/** From a `data:` URL. A picture on another host is never fetched. */
export function imageAt(url: string): Image[] {
  const [head, mediaType] = /^data:(image\/[\w.+-]+);base64,/.exec(url) ?? [];
  return head && mediaType ? [{ mediaType, base64: url.slice(head.length) }] : [];
}

function imageOf(block: Record<string, unknown>): Image[] {
  if (isRecord(block.functionResponse)) return imagesIn(block.functionResponse.parts);
  const url = stringField(block, "image_url", "imageUrl", "url");
  if (url) return imageAt(url);
  const holder = block.source ?? block.inlineData ?? block;
  const [mediaType, base64] = [stringField(holder, "media_type", "mimeType"), stringField(holder, "data")];
  if (mediaType?.startsWith("image/") && base64) return [{ mediaType, base64 }];
  const path = /^local_?image$/i.test(stringField(block, "type") ?? "") ? stringField(block, "path") : undefined;
  return path ? [{ path }] : [];
}
