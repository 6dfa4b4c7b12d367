import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { ConversationFormat } from "../../../src/agents/conversation/format.ts";
import { readPage } from "../../../src/agents/conversation/page.ts";
import type { Item } from "../../../src/protocol/item.ts";

const EVERYTHING = Number.MAX_SAFE_INTEGER;

export function fixture(name: string): string {
  return fileURLToPath(new URL(`../../fixtures/conversations/${name}`, import.meta.url));
}

export function fixtureRecords(name: string): object[] {
  return readFileSync(fixture(name), "utf8")
    .trim()
    .split("\n")
    .map((line): object => JSON.parse(line));
}

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "codetap-conversation-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function jsonLines(records: object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export function saved(content: object[] | string | Buffer): string {
  const path = join(scratchFolder(), "conversation.jsonl");
  writeFileSync(path, Array.isArray(content) ? jsonLines(content) : content);
  return path;
}

export function readWhole(format: ConversationFormat, path: string): ReturnType<typeof readPage> {
  return readPage(format, path, { limit: EVERYTHING, firstWindowBytes: EVERYTHING });
}

export async function walkPages(
  format: ConversationFormat,
  path: string,
  options: Parameters<typeof readPage>[2],
): Promise<Item[]> {
  const page = await readPage(format, path, options);
  const earlier = page.before === null ? [] : await walkPages(format, path, { ...options, before: page.before });
  return [...earlier, ...page.items];
}

/** An item as one line, to compare conversations at a glance. */
export function outline(item: Item): string {
  if (item.kind !== "tool") return `${item.kind === "notice" ? item.level : item.kind}: ${item.text}`;
  const counts = item.diff === undefined ? "" : ` +${item.added} -${item.removed}`;
  return `${item.category} ${item.status}: ${item.summary}${counts}${item.output ? ` => ${item.output}` : ""}`;
}

export async function outlineOf(format: ConversationFormat, path: string): Promise<string[]> {
  return (await readWhole(format, path)).items.map(outline);
}

/** The lines after a prompt, up to the next one. */
export function turn(lines: string[], promptStart: string): string[] {
  const start = lines.findIndex((line) => line.startsWith(`user: ${promptStart}`));
  if (start < 0) throw new Error(`No prompt starts with ${promptStart}`);
  const end = lines.findIndex((line, index) => index > start && line.startsWith("user: "));
  return lines.slice(start + 1, end < 0 ? undefined : end);
}
