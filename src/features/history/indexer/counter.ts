import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { IndentedRecords, isIndented, wholeDocument } from "../../../agents/conversation/document.ts";
import { jsonLine, type Line, LineReader } from "../../../agents/conversation/lines.ts";
import { Source } from "../../../agents/conversation/source.ts";
import type { TokenReader } from "../../../agents/conversation/tokens.ts";
import { errnoOf } from "../../../platform/files.ts";
import type { Database } from "../../../platform/sqlite/database.ts";
import { addReply } from "../counts.ts";
import type { Job, Report, SavedLimits } from "../jobs.ts";
import { filesOf, statOf, walk } from "./scan.ts";

/** How long it counts before new jobs are looked for, and what it counted is stored. */
const SLICE_MS = 100;
const NEWLINE = 0x0a;

interface File {
  path: string;
  stamp: string;
  adapter: string;
  /** Null for a file that is not listed. */
  conversationId: string | null;
  cwd: string | null;
  /** Of a subagent's file: the conversation that it worked for. */
  parentId?: string;
}

/** How far a file was counted, its last bytes up to there, and what its reader knew by then. */
interface Mark {
  offset: number;
  fingerprint: string;
  memory: unknown;
}

const UNCOUNTED = `SELECT path, files.stamp, adapter, conversation_id AS conversationId, listing ->> 'cwd' AS cwd
  FROM files LEFT JOIN counted USING (path) WHERE counted.stamp IS NOT files.stamp`;

/** Counts the tokens in the index's files and in their subagents'. Of a file that grew, only the end is read. */
export class Counter {
  readonly #index: Database;
  readonly #report: (report: Report) => Promise<void>;
  /** The folders of subagents that were looked at since the last job. Conversations may share one. */
  readonly #walked = new Set<string>();
  readonly #limits: SavedLimits[] = [];
  /** The next one is last. It is undefined until the index has been asked. */
  #waiting: File[] | undefined;
  #counting: Generator<void, void> | undefined;
  #mayHaveLeftovers = false;

  constructor(index: Database, report: (report: Report) => Promise<void>) {
    this.#index = index;
    this.#report = report;
  }

  /** Call it once a job has been listed. */
  notice({ paths }: Job): void {
    this.#walked.clear();
    this.#mayHaveLeftovers ||= !paths;
    if (!paths) this.#waiting = undefined;
    else this.#waiting?.push(...paths.flatMap((path) => this.#index.all<File>(`${UNCOUNTED} AND path = ?`, path)));
  }

  /** Goes on until all is counted, or until other work waits. Says whether all is counted. */
  async work(isNeededElsewhere: () => boolean): Promise<boolean> {
    for (; ; await setImmediate()) {
      const isDone = this.#index.transaction(() => this.#countSlice());
      if (this.#limits.length > 0) await this.#report({ type: "limits", limits: this.#limits.splice(0) });
      if (isDone) this.#forgetLeftovers();
      if (isDone || isNeededElsewhere()) return isDone;
    }
  }

  #countSlice(): boolean {
    const waiting = (this.#waiting ??= this.#index.all<File>(`${UNCOUNTED} ORDER BY modified_at`));
    for (const until = performance.now() + SLICE_MS; performance.now() < until;) {
      if (!this.#counting) {
        const file = waiting.pop();
        if (!file) return true;
        this.#counting = this.#countWithSubagents(file);
      }
      if (this.#counting.next().done) this.#counting = undefined;
    }
    return false;
  }

  /** The subagents come first: once the conversation is noted as counted, nothing leads to them until it changes. */
  *#countWithSubagents(file: File): Generator<void, void> {
    const trees = file.conversationId === null ? [] : filesOf(file.adapter)?.tokens?.subagents?.(file.path);
    for (const tree of trees ?? []) {
      if (this.#walked.has(tree.root)) continue;
      this.#walked.add(tree.root);
      for (const path of walk(tree, tree.root, 0)) {
        const stats = statOf(path);
        const parentId = file.conversationId && path.includes(file.conversationId) ? file.conversationId : undefined;
        if (stats)
          yield* this.#count({
            ...file,
            path,
            conversationId: null,
            parentId,
            stamp: `${stats.size}:${stats.ctimeMs}`,
          });
        yield;
      }
    }
    yield* this.#count(file);
  }

  *#count(file: File): Generator<void, void> {
    const { path, stamp } = file;
    const sql = "SELECT stamp, mark FROM counted WHERE path = ?";
    const [before] = this.#index.all<{ stamp: string; mark: string | null }>(sql, path);
    if (before?.stamp === stamp) return;
    let source: Source | undefined;
    try {
      source = Source.open(path);
      const mark = source && (yield* this.#read(file, source, JSON.parse(before?.mark ?? "null") as Mark | null));
      this.#index.run("INSERT OR REPLACE INTO counted VALUES (?, ?, ?)", path, stamp, JSON.stringify(mark ?? null));
    } catch (error) {
      // The list names a file that cannot be read, and the next indexer tries it again. Any other fault is the index's.
      if (!/^E[A-Z]+$/.test(errnoOf(error) ?? "")) throw error;
    } finally {
      source?.close();
    }
  }

  *#read(file: File, source: Source, before: Mark | null): Generator<void, Mark | null> {
    const { adapter, conversationId, cwd, parentId = "" } = file;
    const { format, tokens } = filesOf(adapter) ?? {};
    if (!tokens) return null;
    const fingerprintAt = (offset: number): string => source.fingerprint(offset).toString("base64");
    // A file that was rewritten, as by a trim, is read again from its start.
    const from = before && fingerprintAt(before.offset) === before.fingerprint ? before : undefined;
    const reader = tokens.createReader(from?.memory);
    const read = { offset: from?.offset ?? 0 };
    for (const line of format?.isDocument?.(source.path) ? documentLines(source) : wantedLines(source, reader, read)) {
      if (!line) yield;
      else
        for (const spent of reader.read(line.record))
          addReply(
            this.#index,
            { adapter, cwd: cwd || reader.cwd || "", conversationId: conversationId ?? parentId },
            spent,
          );
    }
    if (reader.limits && conversationId !== null) this.#limits.push({ adapter, conversationId, figure: reader.limits });
    return { offset: read.offset, fingerprint: fingerprintAt(read.offset), memory: reader.memory };
  }

  /** What a deleted file counted stays, since those tokens were spent. */
  #forgetLeftovers(): void {
    if (!this.#mayHaveLeftovers) return;
    this.#mayHaveLeftovers = false;
    const unlisted = this.#index.all<{ path: string }>("SELECT path FROM counted EXCEPT SELECT path FROM files");
    const gone = unlisted.map(({ path }) => path).filter((path) => !fs.existsSync(path));
    this.#index.run("DELETE FROM counted WHERE path IN (SELECT value FROM json_each(?))", JSON.stringify(gone));
  }
}

/** `read.offset` moves past whole lines only, since the last one may still be growing. */
function wantedLines(source: Source, reader: TokenReader, read: { offset: number }): Iterable<Line | undefined> {
  const take = (bytes: Buffer, offset: number): Line | undefined => {
    if (bytes.at(-1) === NEWLINE) read.offset = offset + bytes.length;
    return reader.wants(bytes) ? jsonLine(bytes, offset) : undefined;
  };
  return new LineReader(read.offset, { take }).read(source, source.size);
}

function documentLines(source: Source): Iterable<Line | undefined> {
  return isIndented(source)
    ? new LineReader(0, new IndentedRecords()).read(source, source.size)
    : wholeDocument(source);
}
