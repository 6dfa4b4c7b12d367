import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import { isCompressed } from "../conversation/compressed.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { type ForkSupport, type ForkTarget, type Original, writeRecords } from "../shared/fork.ts";
import { accountArgs, providerFor } from "./accounts.ts";
import { withBriefServer } from "./brief-server.ts";
import { readConfig } from "./config.ts";
import { newId } from "./ids.ts";
import { codexHome } from "./paths.ts";
import { trustArgs } from "./trust.ts";

const Forked = z.object({ thread: z.object({ id: z.string(), path: z.string() }) });
const SETTINGS = "thread_settings_applied";

interface NewThread {
  id: string;
  path: string;
  header: JsonRecord;
  /** What Codex adds to close a turn that was still running. */
  closing: JsonRecord[];
}

interface Survey {
  /** The offsets of the first record that is left out, and of the start of the last turn that stays. */
  end: number;
  lastTurn: number;
  header: JsonRecord;
  laterSettings?: JsonRecord;
}

/**
 * Makes Codex's own fork, and copies the past into it. Codex's fork only points into the original's file. It would
 * change when that is trimmed, break when that is lost, and keep the user from deleting the original.
 */
export const forkCodex: ForkSupport = async (original, target) => {
  const { end, lastTurn, header, laterSettings } = await survey(original);
  // Codex would unpack a compressed original. It also cannot find one in another account's home, or one that only
  // CodeTap has kept.
  const isAtHand = !isCompressed(original.path) && isInHome(original.path, target);
  const thread = isAtHand ? await ownFork(original, target) : newThread(original, target, header);
  const { id, path } = thread;
  const provider = target.changesAccount
    ? providerFor((await readConfig(target.env)).config, target.env).id
    : undefined;
  const { history_base: _base, forked_from_ordinal_exclusive: _ordinal, ...payload } = payloadOf(thread.header);

  async function* records(): AsyncIterable<JsonRecord> {
    // Codex gives its fork the config's model and provider, and resumes a thread on the provider that its header names.
    const { model_provider, base_instructions } = { ...payload, ...payloadOf(header) };
    yield { ...thread.header, payload: { ...payload, model_provider, base_instructions } };
    for await (const { record, offset, damaged } of original.lines()) {
      if (offset >= end) break;
      if (offset > lastTurn && isNote(record, target.lateNotes)) continue;
      // A legacy fork of Codex's own has the header of its original too.
      if (!damaged && !(record.type === "session_meta" && "ordinal" in record)) yield record;
    }
    if (end === Infinity) yield* thread.closing;
    // The settings at the cut may have had more rights than the original has now.
    if (laterSettings) yield laterSettings;
  }

  async function* renumbered(): AsyncIterable<JsonRecord> {
    let ordinal = 0;
    for await (const record of records()) {
      const own = isRecord(record.payload) && { payload: adopted(record.payload, id, provider) };
      yield { ...record, ...own, ...("ordinal" in thread.header && { ordinal: ordinal++ }) };
    }
  }

  await writeRecords(path, renumbered());
  return { id, path, companions: [] };
};

/** Gives a record the new thread's id. Under another account, it also gets that account's provider. */
function adopted(payload: JsonRecord, threadId: string, provider: string | undefined): JsonRecord {
  const { thread_settings: settings } = payload;
  return {
    ...payload,
    ...("thread_id" in payload && { thread_id: threadId }),
    ...(provider && "model_provider" in payload && { model_provider: provider }),
    ...(provider && isRecord(settings) && { thread_settings: { ...settings, model_provider_id: provider } }),
  };
}

/** A note joins a thread at once, and so lies before the next prompt. Several may be in one record. */
function isNote(record: JsonRecord, notes: string[] = []): boolean {
  const payload = payloadOf(record);
  const text = stringField(listField(payload, "content")[0], "text");
  return payload.role === "developer" && notes.some((note) => text?.startsWith(note));
}

/** A prompt is shown only after its turn has started and the model has been given it, so the cut moves back to that. */
async function survey(original: Original): Promise<Survey> {
  const { cut } = original;
  let header: JsonRecord = {};
  let turnStart: number | undefined;
  let prompt: number | undefined;
  let lastTurn = 0;
  let settings: { record: JsonRecord; offset: number } | undefined;
  for await (const line of original.lines()) {
    const { record, offset } = line;
    const { type, role, id } = payloadOf(record);
    if (record.type === "session_meta" && id === original.id) header = record;
    if (type === SETTINGS) settings = line;
    if (type === "task_started" && offset <= cut.previous) lastTurn = offset;
    if (!cut.next || offset <= cut.previous || offset >= cut.end) continue;
    if (type === "task_started") turnStart = offset;
    if (record.type === "response_item" && role === "user") prompt ??= offset;
  }
  const end = turnStart ?? prompt ?? cut.end;
  return { end, lastTurn, header, laterSettings: settings && settings.offset >= end ? settings.record : undefined };
}

/** Codex indexes a file by offset as it writes, so it must forget the thread before the file gets its past. */
async function ownFork(original: Original, target: ForkTarget): Promise<NewThread> {
  // Untrusted, so that none of the project's own programs starts.
  const args = [...(await accountArgs(target.env)), ...target.extraArgs, ...trustArgs(target.cwd, "untrusted")];
  return withBriefServer(target, args, async (call) => {
    const reply = await call("thread/fork", { threadId: original.id, cwd: target.cwd, excludeTurns: true });
    const { id, path } = Forked.parse(reply).thread;
    try {
      const [header = {}, ...rest] = (await fs.promises.readFile(path, "utf8"))
        .split("\n")
        .map(parseJson)
        .filter(isRecord);
      const closing = payloadOf(header).history_base ? rest.filter((one) => payloadOf(one).type !== SETTINGS) : [];
      return { id, path, header, closing };
    } finally {
      await call("thread/delete", { threadId: id });
    }
  });
}

function newThread(original: Original, { env }: ForkTarget, header: JsonRecord): NewThread {
  const now = new Date();
  const id = newId(now.getTime());
  const timestamp = now.toISOString();
  const name = `rollout-${timestamp.slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`;
  const payload = { ...payloadOf(header), id, session_id: id, forked_from_id: original.id, timestamp };
  return {
    id,
    path: join(codexHome(env), "sessions", ...timestamp.slice(0, 10).split("-"), name),
    header: { ...header, timestamp, type: "session_meta", payload },
    closing: [],
  };
}

/** An archived thread lies elsewhere, and Codex refuses to fork it. */
function isInHome(path: string, { env }: ForkTarget): boolean {
  const sessions = join(codexHome(env), "sessions");
  return fs.existsSync(sessions) && isInside(fs.realpathSync.native(sessions), fs.realpathSync.native(path));
}

function payloadOf({ payload }: JsonRecord): JsonRecord {
  return isRecord(payload) ? payload : {};
}
