import { basename } from "node:path";
import { Source } from "../../../agents/conversation/source.ts";
import { isAppended, type Mark, markOf, readEnd } from "../../../agents/conversation/standing.ts";
import type { Transcript } from "../../../agents/conversation/transcript.ts";
import type { Database } from "../../../platform/sqlite/database.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { PASSAGES_PER_FILE, type Text } from "../index-file.ts";
import type { Listing } from "../jobs.ts";
import { normalize, tokenize } from "../words.ts";
import { type FileRow, Files, listingOf } from "./files.ts";
import { filesOf } from "./scan.ts";
import { lastMessageOf } from "./skim.ts";

/** Larger passages make a search quicker, and finding the hit in one slower. */
const PASSAGE_CHARS = 6000;

export interface Read {
  row: FileRow;
  /** The newest items. Without it, the file is not to be searched. */
  transcript?: Transcript;
  mark?: Mark;
  problem?: string;
}

/** Puts prompts and replies into the search. Of a file that grew, only the end is read. */
export class Texts {
  readonly #index: Database;
  readonly #files: Files;

  constructor(index: Database) {
    this.#index = index;
    this.#files = new Files(index);
  }

  /** It yields wherever the caller may pause. */
  *read(row: FileRow): Generator<void, Read> {
    const { path, conversationId } = row;
    const agent = filesOf(row.adapter);
    if (!agent || conversationId === null || this.#files.of({ ...row, conversationId })[0]?.id !== row.id)
      return { row };
    let source: Source | undefined;
    try {
      source = Source.open(path, agent.format.earlierParts);
      if (!source) return { row };
      const before = row.mark === null || agent.format.isDocument?.(path) ? undefined : (JSON.parse(row.mark) as Mark);
      const lastOffset = before && isAppended(source, before) ? before.lastOffset : 0;
      const transcript = yield* readEnd(agent.format, source, lastOffset);
      return { row, transcript, mark: markOf(source, transcript) };
    } catch (error) {
      return { row, problem: `It cannot be searched (${messageOf(error)}).` };
    } finally {
      source?.close();
    }
  }

  /** Returns the file's listing, if its text told more than the skim did. */
  store({ row, transcript, mark, problem }: Read): Listing | undefined {
    const now = this.#files.at(row.path);
    if (now?.id !== row.id) return undefined;
    const listing = listingOf(now);
    if (!transcript || !listing) {
      this.#files.dropPassages(row.id, 0);
      if (now.stamp === row.stamp) this.#files.markRead({ ...now, mark: null }, problem);
      return undefined;
    }
    const { title, model = listing.model, usage = listing.usage } = transcript.facts;
    const learnt = {
      ...listing,
      title: listing.isTitledApart ? listing.title : (title ?? listing.title),
      model,
      usage,
      lastMessageAt: lastMessageOf(transcript) ?? listing.lastMessageAt,
    };
    this.#files.dropPassages(row.id, 0, 0);
    this.#add(
      row.id * PASSAGES_PER_FILE,
      [learnt.title ?? "", basename(learnt.cwd)].map((text) => [0, "", normalize(text)]),
    );
    this.#replaceEnd(row.id, transcript);
    this.#files.markRead({ ...now, listing: JSON.stringify(learnt), mark: JSON.stringify(mark) });
    // It changed while it was read.
    if (now.stamp !== row.stamp) this.#files.markUnread(now);
    return JSON.stringify(learnt) === now.listing ? undefined : learnt;
  }

  #replaceEnd(file: number, { fromStart, entries }: Transcript): void {
    const base = file * PASSAGES_PER_FILE;
    const from = fromStart ? 0 : (entries[0]?.offset ?? 0);
    const passage = (where: string): { id: number; texts: string } | undefined =>
      this.#index.all<{ id: number; texts: string }>(
        `SELECT id, texts FROM passages WHERE id > ?1 AND id < ?2 AND ${where} LIMIT 1`,
        ...[base, base + PASSAGES_PER_FILE, from],
      )[0];
    const first = passage("last_offset >= ?3 ORDER BY id") ?? passage("last_offset < ?3 ORDER BY id DESC");
    let id = first?.id ?? base + 1;
    let texts = (JSON.parse(first?.texts ?? "[]") as Text[]).filter(([offset]) => offset < from);
    let chars = texts.reduce((sum, [, , text]) => sum + text.length, 0);
    this.#files.dropPassages(file, id - base);
    for (const { item, offset } of entries) {
      if (item.kind !== "user" && item.kind !== "assistant") continue;
      if (chars > 0 && chars + item.text.length > PASSAGE_CHARS) {
        this.#add(id++, texts);
        [texts, chars] = [[], 0];
      }
      texts.push([offset, item.id, normalize(item.text)]);
      chars += item.text.length;
    }
    if (texts.length > 0) this.#add(id, texts);
  }

  #add(id: number, texts: Text[]): void {
    this.#index.run("INSERT INTO passages VALUES (?, ?, ?)", id, texts.at(-1)?.[0] ?? 0, JSON.stringify(texts));
    // No query holds the separator, so no phrase matches across two texts.
    const tokens = texts.map(([, , text]) => tokenize(text)).join(" \u0080 ");
    this.#index.run("INSERT INTO search (rowid, tokens) VALUES (CAST(? AS INTEGER), ?)", id, tokens);
  }
}
