import { z } from "zod";
import { messageOf } from "../../protocol/errors.ts";
import { maybeString } from "../conversation/lenient.ts";
import type { Rpc } from "./rpc.ts";
import { ThreadSettings } from "./settings.ts";

export const Status = z.object({ type: z.string() });
export const Turn = z.object({ id: z.string(), status: z.string(), items: z.array(z.unknown()).catch([]) });

export const ThreadInfo = z.object({
  id: z.string(),
  cwd: z.string(),
  path: z.string().nullish(),
  parentThreadId: z.string().nullish(),
  ephemeral: z.boolean(),
  preview: z.string().catch(""),
  status: Status,
});
export type ThreadInfo = z.infer<typeof ThreadInfo>;

const Reply = z.object({ thread: ThreadInfo });
const Loaded = z.object({ data: z.array(z.string()) });
const Joined = ThreadSettings.extend({
  thread: z.object({ path: z.string().nullish(), name: z.string().nullish(), status: Status }),
  initialTurnsPage: z.object({ data: z.array(Turn) }).nullish(),
});
const Command = z.object({ itemId: z.string(), processId: maybeString, command: maybeString });
const Running = z.object({ data: z.array(Command) });

export async function loadedThreads(rpc: Rpc): Promise<string[]> {
  return Loaded.parse(await rpc.call("thread/loaded/list", {})).data;
}

export async function readThread(rpc: Rpc, threadId: string): Promise<ThreadInfo> {
  return Reply.parse(await rpc.call("thread/read", { threadId })).thread;
}

/** Subscribes to a thread, and gives its settings and its newest turn. `cwd` moves it to that folder. */
export async function joinThread(rpc: Rpc, threadId: string, cwd?: string): Promise<z.infer<typeof Joined>> {
  const initialTurnsPage = { limit: 1, itemsView: "full" };
  return Joined.parse(await rpc.call("thread/resume", { threadId, cwd, excludeTurns: true, initialTurnsPage }));
}

/** The commands of a thread that still run, whichever turn began them. The list is empty if the server does not answer. */
export async function runningCommands(rpc: Pick<Rpc, "call">, threadId: string): Promise<z.infer<typeof Command>[]> {
  const reply = await rpc.call("thread/backgroundTerminals/list", { threadId }).catch(() => undefined);
  return Running.safeParse(reply).data?.data ?? [];
}

export async function startThread(rpc: Rpc, cwd: string): Promise<string> {
  return Reply.parse(await rpc.call("thread/start", { cwd })).thread.id;
}

/** Whether a join failed because the thread has had no turn yet, so that Codex has not saved it. */
export function isUnsaved(error: unknown): boolean {
  return /no rollout found|list_turns is not supported/.test(messageOf(error));
}

/**
 * Makes Codex save a thread that has had no turn, since nobody can join it until then. There is no call for that. Newer
 * releases save it when its turns are read. Older ones save it when it is moved to no section, where it is already.
 */
export async function saveEmptyThread(rpc: Rpc, threadId: string): Promise<void> {
  await rpc
    .call("thread/read", { threadId, includeTurns: true })
    .catch(() => rpc.call("thread/section/move", { threadId, sectionId: null }));
}

export async function forkThread(rpc: Rpc, threadId: string): Promise<string> {
  return Reply.parse(await rpc.call("thread/fork", { threadId, excludeTurns: true })).thread.id;
}

/** False for a subagent's thread, and for one that only makes a title or holds a side question. */
export function isConversation({ parentThreadId, ephemeral }: ThreadInfo): boolean {
  return !parentThreadId && !ephemeral;
}
