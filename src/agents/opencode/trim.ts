// A trim edits the conversation's copy like any file, and `commit` carries that into the database.
import { parseJson, readText } from "../../platform/files.ts";
import { Database } from "../../platform/sqlite/database.ts";
import { parse } from "../conversation/lenient.ts";
import { USERS_SHELL } from "../conversation/tool-call.ts";
import {
  briefArguments,
  type ContextCall,
  labelOf,
  type Slot,
  trimArguments,
  type TrimFormat,
} from "../shared/trim.ts";
import { findSession } from "./import.ts";
import { CopyRecord, Head } from "./records.ts";
import { describeCall } from "./tools.ts";

const UPDATE = `UPDATE part SET data = json_set(data, ?1, json(?2))
  WHERE id = ?3 AND session_id = ?4 AND data ->> '$.state.status' IN ('completed', 'error') AND data -> ?1 IS NOT json(?2)`;

export const openCodeTrim: TrimFormat = {
  identifies: (record) => parse(Head, record) !== undefined,
  objection: () => undefined,
  fixedOffsets: false,
  slots,

  createContextReader() {
    let calls: (ContextCall & { messageId: string })[] = [];
    let keptFrom: string | undefined;
    return {
      read(raw) {
        const record = parse(CopyRecord, raw);
        if (record?.type === "compaction") keptFrom = record.keptFrom;
        if (record?.type === "step" && record.isSummary && !record.ending)
          calls = calls.filter(({ messageId }) => keptFrom !== undefined && messageId >= keptFrom);
        if (record?.type !== "call") return;
        const { id: callId, messageId, tool, input } = record;
        const label = labelOf(describeCall(tool === USERS_SHELL ? "bash" : tool, briefArguments(input)));
        calls.push({ ...label, callId, messageId, keep: tool === "skill" });
      },
      calls: () => calls.map(({ messageId: _messageId, ...call }) => call),
    };
  },

  commit(draftPath) {
    const records = (readText(draftPath) ?? "").split("\n").map(parseJson);
    const { database, id } = Head.parse(records[0]);
    findSession(database, id);
    const db = new Database(database, "another's");
    try {
      db.transaction(() => {
        for (const { callId, path, value } of records.flatMap(slots))
          db.run(UPDATE, `$.state.${path[0]}`, JSON.stringify(value), callId, id);
      });
    } finally {
      db.close();
    }
  },
};

/** Each field has the name that it has in the `state` of its part. An error may hold the user's reason for a denial. */
function slots(raw: unknown): Slot[] {
  const record = parse(CopyRecord, raw);
  if (record?.type !== "call" && record?.type !== "result") return [];
  const slot = (part: string, value: unknown, trimmed: Slot["trimmed"]): Slot[] =>
    value === undefined ? [] : [{ callId: record.id, part, path: [part], value, trimmed }];
  if (record.type === "call") return slot("input", record.input, (marker) => trimArguments(record.input, marker));
  return [...slot("output", record.output, (marker) => marker), ...slot("attachments", record.attachments, () => [])];
}
