import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Launch } from "../adapter.ts";
import type { Cut } from "../conversation/cuts.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { CHUNK_BYTES, type Line } from "../conversation/lines.ts";

/**
 * How the start of a conversation becomes another, which is then resumed like any. The original must stay byte for byte
 * as it is, though its agent may be writing to it, and the fork must need nothing of it afterwards.
 */
export type ForkSupport = (original: Original, target: ForkTarget) => Promise<ForkedConversation>;

export interface Original {
  id: string;
  path: string;
  cwd: string;
  cut: Cut;
  /** All its records, also those after the cut. Each call gives the same ones. */
  lines(): AsyncIterable<Line>;
}

export interface ForkTarget extends Pick<Launch, "binary" | "cwd" | "env" | "extraArgs"> {
  /** The user has asked for another account than the original's. */
  changesAccount?: boolean;
  /** CodeTap's notes from after the last turn that stays. Leave them out: the fork is told those that still hold. */
  lateNotes?: string[];
}

export interface ForkedConversation {
  id: string;
  path: string;
  /** The other files and folders that are only the fork's. */
  companions: string[];
  /** Deletes what else the agent has of it, when the fork is taken back. */
  discard?: () => Promise<unknown>;
}

/** Writes a conversation's file in one step. Call it last, since the history lists the conversation from then on. */
export async function writeRecords(
  path: string,
  records: AsyncIterable<JsonRecord>,
  beforeItShows?: () => Promise<void>,
): Promise<void> {
  const draft = `${path}.codetap`;
  const lines = async function* (): AsyncIterable<string> {
    let chunk = "";
    for await (const record of records) {
      if (Object.keys(record).length > 0) chunk += `${JSON.stringify(record)}\n`;
      if (chunk.length < CHUNK_BYTES) continue;
      yield chunk;
      chunk = "";
    }
    yield chunk;
  };
  try {
    await fs.promises.mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await fs.promises.writeFile(draft, lines(), { mode: 0o600, flush: true });
    await beforeItShows?.();
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Copies the files of subagents. Only the timeline reads them, so the fork goes on if one cannot be copied. */
export async function copyInto(folder: string, files: Iterable<string>): Promise<void> {
  for (const file of files)
    await fs.promises.cp(file, join(folder, basename(file)), { mode: fs.constants.COPYFILE_FICLONE }).catch(() => {});
}
