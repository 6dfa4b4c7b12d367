import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import { contentText } from "../conversation/content.ts";
import type { RecordReader, SubagentCall } from "../conversation/format.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import type { Transcript } from "../conversation/transcript.ts";

/**
 * A subagent's file is in the conversation's own folder since version 2.1, and was beside its file before. Nested
 * subagents share that folder.
 */
export function subagentFile(path: string, call: SubagentCall): string | undefined {
  const folders = [join(path.replace(/\.jsonl$/, ""), "subagents"), dirname(path)];
  const name = call.agentId ? `agent-${call.agentId}.jsonl` : undefined;
  return folders
    .flatMap((folder) => (name ? join(folder, name) : (namedByMeta(folder, call.id) ?? [])))
    .find((file) => existsSync(file));
}

/** The result names the subagent, so one that still runs is found only this way. */
function namedByMeta(folder: string, callId: string): string | undefined {
  return listFolder(folder)
    .filter((name) => name.endsWith(".meta.json"))
    .map((name) => join(folder, name))
    .find((meta) => stringField(parseJson(readText(meta)), "toolUseId") === callId)
    ?.replace(/\.meta\.json$/, ".jsonl");
}

/** Version 1 wrote a subagent's records among its parent's. They are the chain that starts with the call's prompt. */
export function inlineSubagent(transcript: Transcript, call: SubagentCall, read: RecordReader): RecordReader {
  const chain = new Set<unknown>();
  let called = false;
  return (record) => {
    const content = isRecord(record.message) ? record.message.content : undefined;
    called ||= Array.isArray(content) && content.some((block) => stringField(block, "id") === call.id);
    if (record.isSidechain !== true) return;
    const starts = called && chain.size === 0 && !record.parentUuid && contentText(content) === call.prompt;
    if (!starts && !chain.has(record.parentUuid)) return chain.size === 0 ? transcript.needEarlier() : undefined;
    chain.add(record.uuid);
    read({ ...record, isSidechain: false });
  };
}
