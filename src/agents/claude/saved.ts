import { basename, dirname, join } from "node:path";
import { filesUnder, listFolder } from "../../platform/files.ts";
import { stringField } from "../conversation/lenient.ts";
import { readFirstRecord } from "../conversation/lines.ts";
import type { SavedConversations } from "../conversation/saved.ts";
import { claudeHome } from "./paths.ts";

const USER = Buffer.from('user"');
const MAX_RECORD_BYTES = 1024 * 1024;

export const claudeSaved: SavedConversations = {
  trees: (env) => [{ root: join(claudeHome(env), "projects"), levels: [/./], files: /^(?!agent-).+\.jsonl$/ }],
  skim: (line) => (line.includes(USER) ? line : undefined),
  titleMarkers: [Buffer.from('ai-title"'), Buffer.from('custom-title"')],

  // The name is what `--resume` goes by. A continued conversation's first records still have the old id.
  identify: (path, records) => ({
    conversationId: basename(path, ".jsonl"),
    cwd: records.map((record) => stringField(record, "cwd")).find(Boolean),
    isScripted: records.map((record) => stringField(record, "entrypoint")).find(Boolean) === "sdk-cli",
  }),

  companions(path, conversationId) {
    // Before version 2.1, the subagents of a whole project lay beside its conversations.
    const beside = listFolder(dirname(path))
      .filter((name) => /^agent-.+\.jsonl$/.test(name))
      .map((name) => join(dirname(path), name))
      .filter((file) => stringField(readFirstRecord(file, MAX_RECORD_BYTES), "sessionId") === conversationId);
    return [...filesUnder(path.replace(/\.jsonl$/, "")), ...beside];
  },
};
