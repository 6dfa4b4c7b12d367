// The history that CodeTap keeps for an agent that has none: a file of JSON lines for each conversation.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Env } from "../../platform/home.ts";
import { Item } from "../../protocol/item.ts";
import { Turn } from "../../protocol/turn.ts";
import type { JsonRecord, TurnEnd } from "./format.ts";
import { type History, historyInFiles } from "./history.ts";
import type { Image } from "./images.ts";
import { parse } from "./lenient.ts";
import type { Transcript } from "./transcript.ts";

/** Stands among an agent's home variables for the folder of its journal. */
const FOLDER = "CODETAP_JOURNAL";

const Head = z.object({ conversationId: z.string(), cwd: z.string() });
/** An `Ending` as our own files keep it. */
export const SavedEnding = Turn.pick({ reason: true, cause: true, resetsAt: true }).extend({
  outcome: Turn.shape.outcome.exclude(["running"]),
});
const Images = z.array(
  z.union([z.object({ mediaType: z.string(), base64: z.string() }), z.object({ path: z.string() })]),
);
/** `isResult`: an earlier record has the start of this call. */
export type JournalEntry = { item: Item; images?: Image[]; isResult?: true } | { end: TurnEnd };

const journal = historyInFiles({
  format: { createReader: (transcript) => (record) => read(transcript, record), subagent: () => undefined },
  saved: {
    trees: (env) => (env[FOLDER] ? [{ root: env[FOLDER], levels: [], files: /\.jsonl$/ }] : []),
    identify: (_path, [head]) => parse(Head, head),
    skim: (line) => line,
    companions: () => [],
    titleMarkers: [],
  },
});

export function historyOf({ history }: { history?: History }): History {
  return history ?? journal;
}

/** `root` holds the journals of all agents. */
export function journalVariables(root: string, adapterId: string): Env {
  return { [FOLDER]: join(root, adapterId) };
}

export function journalIn(homeVariables: Env): string | undefined {
  return homeVariables[FOLDER];
}

export function journalPath(root: string, adapterId: string, conversationId: string): string {
  return join(root, adapterId, `${encodeURIComponent(conversationId)}.jsonl`);
}

export function appendToJournal(path: string, head: z.infer<typeof Head>, entry: JournalEntry): void {
  const timestamp = new Date(("item" in entry ? entry.item.at : entry.end.at) ?? 0).toISOString();
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const size = fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const records = [...(size === 0 ? [head] : []), { timestamp, ...entry }];
  try {
    fs.appendFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""), { mode: 0o600 });
  } catch (error) {
    // Half a line from a full disk would spoil the next try.
    if (fs.existsSync(path)) fs.truncateSync(path, size);
    throw error;
  }
}

function read(transcript: Transcript, record: JsonRecord): void {
  const [item, end] = [Item.safeParse(record.item).data, SavedEnding.safeParse(record.end).data];
  if (end && end.outcome !== "completed") transcript.cancelOpenCalls();
  if (end) transcript.endTurn(end);
  if (!item) return;
  const images = parse(Images, record.images);
  if (item.kind === "user") transcript.addPrompt(item.id, item.text, images);
  else if (item.kind !== "tool") transcript.add(item, { images });
  else if (item.status === "running") transcript.startCall({ id: item.id, name: item.name, input: item.input }, item);
  else if (record.isResult || transcript.has(item.id))
    transcript.finishCall(item.id, { ...item, images, status: item.status });
  else transcript.add(item, { images });
}
