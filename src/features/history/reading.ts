import fs from "node:fs";
import { parseCursor } from "../../agents/conversation/cursor.ts";
import type { ConversationFile, ConversationFormat } from "../../agents/conversation/format.ts";
import type { Image } from "../../agents/conversation/images.ts";
import { historyOf } from "../../agents/conversation/journal.ts";
import { stringField } from "../../agents/conversation/lenient.ts";
import { type PageOptions, readEntries, readPage } from "../../agents/conversation/page.ts";
import type { Entry } from "../../agents/conversation/transcript.ts";
import { type CoreApi, KeptCopy } from "../../core/api.ts";
import { parseJson } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Picture } from "../../protocol/history.ts";
import type { Item, Timeline } from "../../protocol/item.ts";
import { exportMarkdown } from "./markdown.ts";

/** Joins the places of a subagent's call and of an item among its steps. */
const WITHIN = "~";
const MOST_IMAGE_BYTES = 20 * 2 ** 20;
/** Not SVG, which can hold a script. */
const SHOWN = /^image\/(png|jpeg|gif|webp)$/;

type Untrim = (sessionId: string, format: ConversationFormat) => Promise<ConversationFormat>;

/** What a page only points to: whole items, pictures, the steps of subagents, and the export. */
export class Reading {
  readonly #core: CoreApi;

  constructor(core: CoreApi) {
    this.#core = core;
  }

  async item(sessionId: string, place: string): Promise<Item> {
    const { item } = (await this.#find(sessionId, place)).entry;
    return { ...item, place };
  }

  async image(sessionId: string, place: string, index: number): Promise<Picture> {
    const image = (await this.#find(sessionId, place)).entry.images?.[index];
    const picture = image && (await pictureOf(image));
    if (picture) return picture;
    throw new CodeTapError(
      "not_found",
      "That picture cannot be shown: its file is gone, or is no PNG, JPEG, GIF or WebP.",
    );
  }

  async subagentItems(
    sessionId: string,
    place: string,
    query: Pick<PageOptions, "limit" | "before">,
  ): Promise<Timeline> {
    const { format, path } = this.#subagentOf(sessionId, await this.#find(sessionId, place));
    const { items, before } = await readPage(format, path, query);
    return {
      items: items.map((item) => (item.place ? { ...item, place: place + WITHIN + item.place } : item)),
      before,
    };
  }

  /** Of a session that has moved, the conversations above its dividers come first. `untrim` gives back what trims took out. */
  export(sessionId: string, untrim: Untrim): AsyncGenerator<string> {
    const { records, catalog, agents } = this.#core;
    const { id, moves = [] } = records.get(sessionId);
    const left = moves.flatMap(({ isCarried, leftId = "" }) => (isCarried ? [] : leftId));
    const hasFile = (one: string): boolean => fs.existsSync(records.table.find(one)?.conversationPath ?? "");
    const saved = [...left, id].filter(hasFile);
    const parts = (saved.length > 0 ? saved : [id]).map((one) => {
      const session = catalog.session(one);
      const { displayName } = agents.adapter(session.adapter);
      const { path, format } = this.#fileOf(one);
      return async () => exportMarkdown(session, displayName, { path, format: await untrim(one, format) }, pictureOf);
    });
    return joined(parts);
  }

  #fileOf(sessionId: string): ConversationFile {
    const { adapter, conversationPath: path } = this.#core.records.get(sessionId);
    const format = historyOf(this.#core.agents.adapter(adapter)).files?.format;
    if (format && path && fs.existsSync(path)) return { path, format };
    throw new CodeTapError(
      "not_found",
      "The agent has no file of this conversation: nothing was said yet, or it was deleted.",
    );
  }

  async #find(id: string, given: string): Promise<Located> {
    const {
      record: { id: sessionId },
      place,
    } = this.#core.catalog.locate(id, given);
    const [first = "", ...deeper] = place.split(WITHIN);
    let found = await locate(this.#fileOf(sessionId), first);
    for (const next of deeper) found = await locate(this.#subagentOf(sessionId, found), next);
    return found;
  }

  /** An agent may clean up a subagent's file before its parent's. */
  #subagentOf(sessionId: string, { file, entry }: Located): ConversationFile {
    const { home, records } = this.#core;
    const path = KeptCopy.of(home, records.get(sessionId)).path;
    const steps = subagentIn(file, entry) ?? (path ? subagentIn({ ...file, path }, entry) : undefined);
    if (steps) return steps;
    throw new CodeTapError("not_found", "The agent has not saved this subagent's steps.");
  }
}

async function* joined(parts: (() => Promise<AsyncGenerator<string>>)[]): AsyncGenerator<string> {
  for (const [index, part] of parts.entries()) {
    if (index > 0) yield "\n---\n\n";
    yield* await part();
  }
}

interface Located {
  file: ConversationFile;
  entry: Entry;
}

async function locate(file: ConversationFile, place: string): Promise<Located> {
  const [entry] = (await readEntries(file.format, file.path, { limit: 1, around: place, detail: "whole" })).entries;
  if (entry?.item.id === parseCursor(place).id) return { file, entry };
  throw new CodeTapError("not_found", "That item is no longer in the conversation. Open the conversation again.");
}

function subagentIn(file: ConversationFile, { item, agentId }: Entry): ConversationFile | undefined {
  const call = item.kind === "tool" && item.category === "subagent" ? item : undefined;
  const prompt = stringField(parseJson(call?.input ?? ""), "prompt");
  return call && file.format.subagent(file.path, { id: call.id, agentId, prompt });
}

async function pictureOf(image: Image): Promise<Picture | undefined> {
  if (!("path" in image)) return SHOWN.test(image.mediaType) ? image : undefined;
  const stats = await fs.promises.stat(image.path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MOST_IMAGE_BYTES) return undefined;
  const bytes = await fs.promises.readFile(image.path).catch(() => Buffer.alloc(0));
  const { fileTypeFromBuffer } = await import("file-type");
  const mediaType = (await fileTypeFromBuffer(bytes))?.mime ?? "";
  return SHOWN.test(mediaType) ? { mediaType, base64: bytes.toString("base64") } : undefined;
}
