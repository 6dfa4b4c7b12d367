import type { ConversationFormat } from "../../agents/conversation/format.ts";
import type { TrimFormat } from "../../agents/shared/trim.ts";
import type { CoreApi } from "../../core/api.ts";
import type { Backups } from "./backups.ts";
import { restoreRecord } from "./edits.ts";
import { backupsOf } from "./files.ts";

/** Reads a session's conversation with all that its trims took out, and changes no file. */
export async function untrimmed(
  core: CoreApi,
  sessionId: string,
  format: ConversationFormat,
): Promise<ConversationFormat> {
  const record = core.records.get(sessionId);
  const { trim } = core.agents.adapter(record.adapter);
  return trim ? withBackups(format, trim, backupsOf(core, record)) : format;
}

export async function withBackups(
  format: ConversationFormat,
  trim: TrimFormat,
  backups: Backups,
): Promise<ConversationFormat> {
  // Newest first, as undoing them would go.
  const opened = await Promise.all(
    backups
      .numbers()
      .toReversed()
      .map((number) => backups.open(number)),
  );
  if (opened.length === 0) return format;
  return {
    ...format,
    createReader(transcript) {
      const read = format.createReader(transcript);
      return (record) => {
        for (const { find } of opened) restoreRecord(trim, record, find);
        read(record);
      };
    },
  };
}
