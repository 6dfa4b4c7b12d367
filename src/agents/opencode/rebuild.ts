// The way back from a copy to messages, for a kept conversation that OpenCode has deleted. The model gets what it had,
// except for the signatures of its thinking.
import type { JsonRecord } from "../conversation/format.ts";
import { parse, stringField } from "../conversation/lenient.ts";
import { USERS_SHELL } from "../conversation/tool-call.ts";
import { newId, type WholeMessage } from "./database.ts";
import { ABORTED, limitError } from "./ends.ts";
import { splitModel } from "./exchange.ts";
import { CopyRecord, Head, type MessageRecord } from "./records.ts";

type Of<Type extends MessageRecord["type"]> = Extract<MessageRecord, { type: Type }>;

export interface Rebuilt {
  id: string;
  title: string;
  messages: WholeMessage[];
}

const AGENT = "build";

export function rebuild(lines: unknown[]): Rebuilt {
  const { id, cwd } = Head.parse(lines[0]);
  const records = lines.flatMap((line) => parse(CopyRecord, line) ?? []);
  const byMessage = new Map<string, MessageRecord[]>();
  for (const record of records)
    if ("messageId" in record) byMessage.set(record.messageId, [...(byMessage.get(record.messageId) ?? []), record]);
  // OpenCode takes up the model of the last prompt, and the copy names one only in replies.
  const lastModel = records.findLast((record) => record.type === "step")?.model ?? "";
  let parentID = "";
  const messages = [...byMessage].map(([messageId, own]): WholeMessage => {
    const createdAt = Math.min(...own.map(timeOf));
    const isReply = own.some(({ type }) => !["prompt", "compaction", "context"].includes(type));
    if (!isReply) parentID = messageId;
    const data = isReply
      ? { ...replyInfo(own, createdAt, lastModel), parentID, path: { cwd, root: cwd } }
      : { role: "user", agent: AGENT, model: splitModel(lastModel), time: { created: createdAt } };
    const parts = own.flatMap((record) =>
      partsOf(record, own, isReply).map((part, index) => ({
        // A trim knows a call by its part's id.
        id: record.id === messageId ? newId("prt", 0, index) : record.id,
        data: part,
      })),
    );
    return { id: messageId, createdAt, data, parts };
  });
  const title = records.findLast((record) => record.type === "title")?.title;
  return { id, title: title ?? `New session - ${new Date().toISOString()}`, messages };
}

function replyInfo(own: MessageRecord[], created: number, lastModel: string): JsonRecord {
  const step = own.find((record) => record.type === "step");
  const { input = 0, cached = 0, output = 0, costUsd = 0 } = step?.spent ?? {};
  return {
    ...splitModel(step?.model ?? lastModel),
    role: "assistant",
    agent: AGENT,
    mode: AGENT,
    time: { created, completed: step ? timeOf(step) : Math.max(...own.map(timeOf)) },
    cost: costUsd,
    tokens: { input: input - cached, output, reasoning: 0, cache: { read: cached, write: 0 } },
    summary: step?.isSummary,
    ...endOf(step),
  };
}

function endOf(step: Of<"step"> | undefined): JsonRecord {
  const { outcome, cause, reason: message = "", resetsAt } = step?.ending ?? {};
  if (!outcome || cause === "denied") return { finish: step?.isSummary ? "stop" : "tool-calls" };
  if (outcome === "completed") return { finish: "stop" };
  if (outcome === "interrupted") return { error: { name: ABORTED, data: { message: "Aborted" } } };
  if (outcome === "limited") return { error: limitError(message, resetsAt) };
  const statusCode = cause === "signed_out" ? 401 : undefined;
  return { error: { name: "APIError", data: { message, statusCode, isRetryable: false } } };
}

function partsOf(record: MessageRecord, own: MessageRecord[], isReply: boolean): JsonRecord[] {
  const time = { start: timeOf(record), end: timeOf(record) };
  switch (record.type) {
    case "prompt": {
      const files = record.files.map((file) => filePart(stringField(file, "url") ?? ""));
      return [...(record.text ? [{ type: "text", text: record.text }] : []), ...files];
    }
    case "context":
      return [record.url ? filePart(record.url) : { type: "text", text: record.text, synthetic: !isReply }];
    case "compaction":
      return [{ type: "compaction", auto: false, tail_start_id: record.keptFrom }];
    case "assistant":
    case "thinking":
      return [{ type: record.type === "assistant" ? "text" : "reasoning", text: record.text, time }];
    case "call": {
      const result = own.find((one): one is Of<"result"> => one.type === "result" && one.id === record.id);
      const state = { input: record.input ?? {}, time: { ...time, end: timeOf(result ?? record) }, ...stateOf(result) };
      return [{ type: "tool", tool: record.tool === USERS_SHELL ? "bash" : record.tool, callID: record.id, state }];
    }
    case "result":
    case "step":
      return [];
  }
}

function stateOf(result: Of<"result"> | undefined): JsonRecord {
  const { status = "cancelled", output, error = "Tool execution aborted", attachments, diff, subagent } = result ?? {};
  const [interrupted, exit] = [status === "cancelled" || undefined, status === "failed" ? 1 : undefined];
  const metadata = { diff, sessionId: subagent, interrupted, exit };
  return output === undefined
    ? { status: "error", error, metadata }
    : { status: "completed", title: "", output, attachments, metadata };
}

function filePart(url: string): JsonRecord {
  return { type: "file", url, mime: /^data:([^;,]*)/.exec(url)?.[1] };
}

function timeOf({ timestamp }: MessageRecord): number {
  return Date.parse(timestamp);
}
