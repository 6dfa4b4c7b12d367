import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../../platform/files.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { copyInto, type ForkSupport, type ForkTarget, writeRecords } from "../shared/fork.ts";
import { geminiHome, PROJECT_MARKER, projectFolder } from "./paths.ts";
import { geminiFormat } from "./reader.ts";

/**
 * A copy of the log. `--session-file` takes only a whole conversation, drops what came before a compression, and makes
 * another copy each time that Gemini restarts itself. Whenever Gemini starts, it adds a title to another conversation of its
 * folder, so a fork in the same folder may cause that one line in the original.
 */
export const forkGemini: ForkSupport = async (original, target) => {
  const { cut } = original;
  const [id, now] = [randomUUID(), new Date().toISOString()];
  const chats = join(projectFolder(target.env, target.cwd) ?? newProjectFolder(target), "chats");
  // As Gemini names an import. Under the usual name, a resume within the minute would begin its own log in this file.
  const path = join(chats, `session-${Date.now()}-${id.slice(0, 8)}.jsonl`);
  const subagents = new Set<string>();

  /** Of the header's fields, the others are the original's own, such as its title. */
  const headerChange = ({ messages, sessionId, directories }: JsonRecord): JsonRecord => {
    const $set = {
      ...(Array.isArray(messages) && { messages }),
      ...(sessionId !== undefined && { sessionId: id }),
      ...(directories !== undefined && target.cwd === original.cwd && { directories }),
    };
    return Object.keys($set).length > 0 ? { $set } : {};
  };

  async function* records(): AsyncIterable<JsonRecord> {
    const projectHash = createHash("sha256").update(target.cwd).digest("hex");
    yield { sessionId: id, projectHash, startTime: now, lastUpdated: now, kind: "main" };
    for await (const { record, offset } of original.lines()) {
      const header = isRecord(record.$set) ? record.$set : record;
      if (offset >= cut.end) {
        // One record can hold many messages, on both sides of the cut.
        const messages = listField(header, "messages");
        const index = messages.findIndex((message) => stringField(message, "id") === cut.next?.item.id);
        if (index > 0) yield headerChange({ messages: messages.slice(0, index) });
        return;
      }
      for (const call of listField(record, "toolCalls")) {
        const steps = geminiFormat.subagent(original.path, { id: "", agentId: stringField(call, "agentId") });
        if (steps) subagents.add(steps.path);
      }
      yield ["id", "$patch", "$rewindTo"].some((key) => key in record) ? record : headerChange(header);
    }
  }

  await writeRecords(path, records(), () => copyInto(join(chats, id), subagents));
  return { id, path, companions: [join(chats, id)] };
};

/** For a folder that is new to it, Gemini takes the one that has the marker. */
function newProjectFolder({ env, cwd }: ForkTarget): string {
  const words =
    basename(cwd)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const folder = join(geminiHome(env), "tmp", [...words, randomUUID().slice(0, 8)].join("-"));
  makePrivateFolder(folder);
  fs.writeFileSync(join(folder, PROJECT_MARKER), cwd);
  return folder;
}
