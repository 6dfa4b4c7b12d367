import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isCompressed } from "../conversation/compressed.ts";
import { contentText, tagged } from "../conversation/content.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { LineReader } from "../conversation/lines.ts";
import type { SavedConversations } from "../conversation/saved.ts";
import { Source } from "../conversation/source.ts";
import { codexHome } from "./paths.ts";
import { earlierRollouts, findRollout } from "./reader-forks.ts";

const INSTRUCTIONS = Buffer.from(',"base_instructions":');
/** A record's types are named within this. */
const TYPE_BYTES = 400;
const FILES = /^rollout-.+\.jsonl(\.zst)?$/;
/** A reverted thread goes on in a new file, whose name has a second id. */
const NAME = /^rollout-(\d{4}-\d\d-\d\d)T(\d\d)-(\d\d)-(\d\d)-([^_]+)(_.+)?\.jsonl(?:\.zst)?$/;
/** How a call names the thread that it has started, also inside the JSON text of its output. */
const SUBAGENT = /"(?:agent_id|agent_thread_id|receiver_thread_ids)\\?": ?\[?\\?"([\w-]+)/g;

export const codexSaved: SavedConversations = {
  trees: (env) => [
    { root: join(codexHome(env), "sessions"), levels: [/^\d+$/, /^\d+$/, /^\d+$/], files: FILES },
    { root: join(codexHome(env), "archived_sessions"), levels: [/^\d+$/, /^\d+$/, /^\d+$/], files: FILES },
  ],
  titleMarkers: [],

  skim(line) {
    const head = line.toString("latin1", 0, TYPE_BYTES);
    if (!head.includes('"session_meta"')) return /"(UserMessage|user_message)"/.test(head) ? line : undefined;
    // Some 19 KB of instructions follow the fields that matter.
    const end = line.indexOf(INSTRUCTIONS);
    return end < 0 ? line : Buffer.concat([line.subarray(0, end), Buffer.from("}}")]);
  },

  identify(path, records) {
    const [, day, hour, minute, second, namedId, revert] = NAME.exec(basename(path)) ?? [];
    const meta = records.find((record) => record.type === "session_meta")?.payload;
    if (isRecord(meta) && isRecord(meta.source) && "subagent" in meta.source) return undefined;
    const conversationId = stringField(meta, "id") ?? namedId;
    if (!conversationId) return undefined;
    return {
      conversationId,
      cwd: records.map(folderIn).find(Boolean),
      isScripted: stringField(meta, "source") === "exec",
      continues: Boolean(revert ?? stringField(meta, "forked_from_id")),
      // Codex unpacks a compressed rollout to go on with it, and for a moment both are there.
      rank: (revert ? Date.parse(`${day}T${hour}:${minute}:${second}Z`) : 0) - (isCompressed(path) ? 1 : 0),
      archived: /\/archived_sessions(\/\d+)*$/.test(dirname(path)),
    };
  },

  async companions(path) {
    const found = new Set([path]);
    for (const rollout of found) {
      for (const part of earlierRollouts(rollout)) found.add(part.path);
      for (const id of await subagentsIn(rollout)) found.add(findRollout(rollout, id) ?? path);
    }
    return [...found].slice(1);
  },

  titles: {
    path: (env) => join(codexHome(env), "session_index.jsonl"),
    read(record) {
      const [conversationId, title] = [stringField(record, "id"), stringField(record, "thread_name")];
      return conversationId && title ? { conversationId, title } : undefined;
    },
  },
};

/** The first versions name it only in what they tell the model. */
function folderIn(record: JsonRecord): string | undefined {
  const item = isRecord(record.payload) ? record.payload : record;
  const told = item.role === "user" ? (tagged(contentText(item.content), "environment_context") ?? "") : "";
  return stringField(item, "cwd") ?? tagged(told, "cwd") ?? /^Current working directory: (.+)$/m.exec(told)?.[1];
}

async function subagentsIn(path: string): Promise<Set<string>> {
  const ids = new Set<string>();
  const take = (line: Buffer): undefined => {
    for (const [, id = ""] of line.toString("latin1").matchAll(SUBAGENT)) ids.add(id);
  };
  const source = Source.open(path);
  try {
    for (const _ of source ? new LineReader(0, { take }).read(source, source.size) : []) await setImmediate();
    return ids;
  } finally {
    source?.close();
  }
}
