// The records of a conversation's copy, and how a message of the database becomes some. Each can be read by itself.
import { z } from "zod";
import { ToolItem } from "../../protocol/item.ts";
import { SavedEnding } from "../conversation/journal.ts";
import { stringField } from "../conversation/lenient.ts";
import { USERS_SHELL } from "../conversation/tool-call.ts";
import type { MessageInfo, Part } from "./database.ts";
import { ABORTED, endingOf } from "./ends.ts";
import { statusOf } from "./tools.ts";

const SHELL_PROMPT = "The following tool was executed by the user";
const CONTENT = ["text", "reasoning", "tool", "step-finish"];

export const Head = z.object({
  type: z.literal("session"),
  id: z.string(),
  cwd: z.string(),
  database: z.string(),
  archived: z.boolean(),
});
export type Head = z.infer<typeof Head>;

const ofMessage = { id: z.string(), messageId: z.string(), timestamp: z.string() };

export const Step = z.object({
  ...ofMessage,
  type: z.literal("step"),
  model: z.string().optional(),
  spent: z.object({ input: z.number(), cached: z.number(), output: z.number(), costUsd: z.number() }),
  totalUsd: z.number(),
  isSummary: z.boolean().optional(),
  ending: SavedEnding.optional(),
});

export const CopyRecord = z.discriminatedUnion("type", [
  Head,
  z.object({ type: z.literal("title"), title: z.string() }),
  z.object({ ...ofMessage, type: z.literal("prompt"), text: z.string(), files: z.array(z.unknown()) }),
  z.object({ ...ofMessage, type: z.literal("compaction"), keptFrom: z.string().optional() }),
  z.object({ ...ofMessage, type: z.enum(["assistant", "thinking"]), text: z.string(), isCut: z.boolean().optional() }),
  z.object({ ...ofMessage, type: z.literal("call"), tool: z.string(), input: z.unknown() }),
  z.object({
    ...ofMessage,
    type: z.literal("result"),
    status: ToolItem.shape.status.exclude(["running"]),
    output: z.string().optional(),
    error: z.string().optional(),
    attachments: z.array(z.unknown()).optional(),
    diff: z.string().optional(),
    subagent: z.string().optional(),
  }),
  /** What the model is sent and the chat does not show, such as an attached file or a summary. */
  z.object({ ...ofMessage, type: z.literal("context"), text: z.string().optional(), url: z.string().optional() }),
  Step,
]);
export type CopyRecord = z.infer<typeof CopyRecord>;
export type MessageRecord = Extract<CopyRecord, { messageId: string }>;

/** What the earlier messages mean for the next. */
export interface Past {
  /** When the last of them ended. */
  at: number;
  totalUsd: number;
  /** The last prompt was a `!` command. */
  isShell: boolean;
}

export const NO_PAST: Past = { at: 0, totalUsd: 0, isShell: false };

interface Message {
  id: string;
  info: MessageInfo;
  parts: Part[];
}

/** Gives records only for what can no longer change, so a later call gives the same records and perhaps more. */
export function recordsOf(message: Message, past: Past): { records: MessageRecord[]; past: Past } {
  return (message.info.role === "user" ? promptRecords : replyRecords)(message, past);
}

function promptRecords({ id, info, parts }: Message, past: Past): ReturnType<typeof recordsOf> {
  // A prompt that was typed during a turn counts from when the agent takes it.
  const at = Math.max(info.time.created, past.at + 1);
  const place = { id, messageId: id, timestamp: new Date(at).toISOString() };
  const own = parts.filter(({ synthetic }) => !synthetic);
  const words = own.flatMap(({ type, text, command }) => (type === "text" ? text : command && `/${command}`) || []);
  const files = own.flatMap(({ url }) => (url?.startsWith("data:image/") ? { url } : []));
  const compaction = parts.find(({ type }) => type === "compaction");
  const records: MessageRecord[] = [];
  if (compaction) records.push({ ...place, type: "compaction", keptFrom: compaction.tail_start_id });
  else if (words.length + files.length > 0) records.push({ ...place, type: "prompt", text: words.join("\n"), files });
  for (const { id: partId, synthetic, text, url } of parts) {
    if (synthetic && text) records.push({ ...place, id: partId, type: "context", text });
    else if (url?.startsWith("data:") && !files.some((file) => file.url === url))
      records.push({ ...place, id: partId, type: "context", url });
  }
  return { records, past: { ...past, at, isShell: parts[0]?.synthetic === true && parts[0].text === SHELL_PROMPT } };
}

function replyRecords({ id: messageId, info, parts }: Message, past: Past): ReturnType<typeof recordsOf> {
  const { time, tokens, cost: costUsd = 0, providerID, modelID, summary: isSummary } = info;
  const place = (id: string, at = time.created): Pick<MessageRecord, "id" | "messageId" | "timestamp"> => ({
    id,
    messageId,
    timestamp: new Date(Math.max(at, past.at)).toISOString(),
  });
  const last = parts.findLast(({ type }) => CONTENT.includes(type));
  const records = parts.flatMap((part): MessageRecord[] => {
    const { id, type, text, tool, state } = part;
    if (tool && state && state.status !== "pending") {
      const { input, output, error, attachments, metadata } = state;
      const call = { ...place(id, state.time?.start), tool: past.isShell ? USERS_SHELL : tool, input };
      if (state.status === "running") return [{ ...call, type: "call" }];
      const more = { diff: stringField(metadata, "diff"), subagent: stringField(metadata, "sessionId") };
      const result = { ...place(id, state.time?.end), status: statusOf(state), output, error, attachments, ...more };
      return [
        { ...call, type: "call" },
        { ...result, type: "result" },
      ];
    }
    // Until the reply is over, nothing says whether its last words were cut off.
    const isSettled = time.completed !== undefined || (part !== last && part.time?.end !== undefined);
    if (!text || !isSettled || !CONTENT.includes(type)) return [];
    if (isSummary) return type === "text" ? [{ ...place(id, part.time?.start), type: "context", text }] : [];
    const isCut = (type === "text" && part === last && info.error?.name === ABORTED) || undefined;
    return [{ ...place(id, part.time?.start), type: type === "text" ? "assistant" : "thinking", text, isCut }];
  });
  if (time.completed === undefined || past.isShell) return { records, past };
  const { input = 0, output = 0, reasoning = 0, cache = { read: 0, write: 0 } } = tokens ?? {};
  const spent = { input: input + cache.read + cache.write, cached: cache.read, output: output + reasoning, costUsd };
  const [totalUsd, model] = [past.totalUsd + costUsd, modelID && `${providerID}/${modelID}`];
  const ending = endingOf(info, parts);
  records.push({ ...place(messageId, time.completed), type: "step", model, spent, totalUsd, isSummary, ending });
  return { records, past: { ...past, at: Math.max(time.completed, past.at), totalUsd } };
}
