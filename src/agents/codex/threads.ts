import { z } from "zod";
import { messageOf } from "../../protocol/errors.ts";
import type { Rpc } from "./rpc.ts";

export const ThreadInfo = z.object({
  id: z.string(),
  cwd: z.string(),
  path: z.string().nullish(),
  parentThreadId: z.string().nullish(),
  ephemeral: z.boolean(),
  preview: z.string().catch(""),
  status: z.object({ type: z.string() }),
});
export type ThreadInfo = z.infer<typeof ThreadInfo>;

const Reply = z.object({ thread: ThreadInfo });
const Loaded = z.object({ data: z.array(z.string()) });

export async function loadedThreads(rpc: Rpc): Promise<string[]> {
  return Loaded.parse(await rpc.call("thread/loaded/list", {})).data;
}

export async function readThread(rpc: Rpc, threadId: string): Promise<ThreadInfo> {
  return Reply.parse(await rpc.call("thread/read", { threadId })).thread;
}

export async function startThread(rpc: Rpc, cwd: string): Promise<string> {
  return Reply.parse(await rpc.call("thread/start", { cwd })).thread.id;
}

/** Whether a join failed because the thread has had no turn yet, so that Codex has not saved it. */
export function isUnsaved(error: unknown): boolean {
  return /no rollout found|list_turns is not supported/.test(messageOf(error));
}

/**
 * Has Codex save a thread that has had no turn, since nobody can join it before. There is no call for that. Reading its
 * turns does it in newer releases; in the others, so does moving it to no section, where it is already.
 */
export async function saveEmptyThread(rpc: Rpc, threadId: string): Promise<void> {
  await rpc
    .call("thread/read", { threadId, includeTurns: true })
    .catch(() => rpc.call("thread/section/move", { threadId, sectionId: null }));
}

export async function forkThread(rpc: Rpc, threadId: string): Promise<string> {
  return Reply.parse(await rpc.call("thread/fork", { threadId, excludeTurns: true })).thread.id;
}

/** Not a subagent's thread, nor one that only makes a title or holds a side question. */
export function isConversation({ parentThreadId, ephemeral }: ThreadInfo): boolean {
  return !parentThreadId && !ephemeral;
}
