import { join } from "node:path";
import { listFolder, readText } from "../../platform/files.ts";
import { COMPACTED, IMAGE, INTERRUPTED } from "../conversation/content.ts";
import type { ConversationFormat } from "../conversation/format.ts";
import { imagesIn } from "../conversation/images.ts";
import { parse, stringField } from "../conversation/lenient.ts";
import { shellCall, USERS_SHELL } from "../conversation/tool-call.ts";
import type { Transcript } from "../conversation/transcript.ts";
import { stepsFolder } from "./paths.ts";
import { CopyRecord } from "./records.ts";
import { describeCall, usersWordsIn } from "./tools.ts";

export const openCodeFormat: ConversationFormat = {
  createReader: (transcript) => (raw) => {
    const record = parse(CopyRecord, raw);
    if (record) read(transcript, record);
  },
  subagent(path, { agentId, prompt }) {
    const folder = stepsFolder(path);
    // Only a call's result names its subagent. The names of the newest sort first.
    const isAsked = (name: string): boolean =>
      readText(join(folder, name))
        ?.split("\n", 2)[1]
        ?.includes(`"text":${JSON.stringify(prompt)}`) === true;
    const name = listFolder(folder)
      .toSorted()
      .find((one) => (agentId ? one === `${agentId}.jsonl` : isAsked(one)));
    return name ? { path: join(folder, name), format: openCodeFormat } : undefined;
  },
};

function read(transcript: Transcript, record: CopyRecord): void {
  switch (record.type) {
    case "title":
      return transcript.learn({ title: record.title });
    case "prompt":
      return transcript.addPrompt(record.id, record.text.trim() ? record.text : IMAGE, imagesIn(record.files));
    case "assistant":
    case "thinking": {
      const { id, type: kind, text, isCut } = record;
      if (text.trim()) transcript.add({ id, kind, text, ...(isCut && { interrupted: true }) });
      return;
    }
    case "call": {
      const { id, tool: name, input } = record;
      const isUsers = name === USERS_SHELL;
      const call = isUsers ? shellCall(name, stringField(input, "command") ?? "") : describeCall(name, input);
      return transcript.startCall({ id, name, input }, call);
    }
    case "result": {
      const { id, status, output, error, diff, attachments, subagent: agentId } = record;
      return transcript.finishCall(id, {
        status,
        output: output ?? error,
        ...usersWordsIn(transcript.openCall(id), output, error),
        diff,
        agentId,
        images: imagesIn(attachments),
      });
    }
    case "step":
      return readStep(transcript, record);
    case "session":
    case "context":
    case "compaction":
  }
}

function readStep(transcript: Transcript, step: Extract<CopyRecord, { type: "step" }>): void {
  const { id, model, spent, totalUsd: costUsd, isSummary, ending } = step;
  const contextTokens = (isSummary ? 0 : spent.input) + spent.output || undefined;
  transcript.learn({ model, usage: { contextTokens, costUsd: costUsd || undefined } });
  if (isSummary && !ending) transcript.addNotice(id, "info", COMPACTED);
  if (!ending) return;
  if (ending.outcome !== "completed") transcript.cancelOpenCalls();
  if (ending.reason) transcript.addNotice(id, "error", ending.reason);
  else if (ending.outcome === "interrupted" && !ending.cause) transcript.addNotice(id, "info", INTERRUPTED);
  transcript.endTurn(ending);
}
