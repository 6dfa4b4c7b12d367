import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { JsonRecord } from "../conversation/format.ts";
import { stringField } from "../conversation/lenient.ts";
import { copyInto, type ForkSupport, writeRecords } from "../shared/fork.ts";
import { transcriptPath } from "./paths.ts";
import { subagentFile } from "./reader-subagents.ts";

/** These shape what the model is sent. The others hold the original's title, cost, queue, worktree and file backups. */
const KEPT_BOOKKEEPING = new Set<unknown>(["content-replacement", "atis-latch"]);

/**
 * A copy of the transcript. `--fork-session` takes only a whole conversation, since the UI ignores `--resume-session-at`,
 * and it saves nothing before the fork's first prompt.
 */
export const forkClaude: ForkSupport = async (original, { env, cwd }) => {
  const id = randomUUID();
  const path = transcriptPath(env, cwd, id);
  const folder = path.replace(/\.jsonl$/, "");
  const subagents = new Set<string>();

  async function* records(): AsyncIterable<JsonRecord> {
    let permissionMode: string | undefined;
    for await (const { record, offset } of original.lines()) {
      permissionMode = stringField(record, "permissionMode") ?? permissionMode;
      if (offset >= original.cut.end || !("uuid" in record || KEPT_BOOKKEEPING.has(record.type))) continue;
      const agentId = stringField(record.toolUseResult, "agentId");
      const steps = agentId && subagentFile(original.path, { id: "", agentId });
      if (steps) subagents.add(steps).add(steps.replace(/\.jsonl$/, ".meta.json"));
      // The slug names the original's plan file, which the fork would write over.
      const { slug: _slug, permissionMode: _mode, ...rest } = record;
      // As in Claude's own forks, so that the reply's cost is not counted again.
      const forkedFrom = record.uuid && { sessionId: original.id, messageUuid: record.uuid };
      yield { ...rest, sessionId: id, forkedFrom, ...("cwd" in record && cwd !== original.cwd && { cwd }) };
    }
    // The mode at the cut may have had more rights than the original has now.
    if (permissionMode) yield { type: "permission-mode", permissionMode, sessionId: id };
  }

  await writeRecords(path, records(), () => copyInto(join(folder, "subagents"), subagents));
  return { id, path, companions: [folder] };
};
