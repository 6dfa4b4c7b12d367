import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Command } from "commander";
import { poll } from "../../platform/async.ts";
import { launchEnv } from "../../platform/home.ts";
import { OPTIONS } from "../../platform/tmux/tmux-config.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Session, Started } from "../../protocol/session.ts";
import { plainText } from "../../protocol/text.ts";
import type { Api } from "../api/api.ts";
import { note, report, shortId, UsageError, wantsJson } from "./output.ts";
import { takeChoice } from "./picker/hand-over.ts";
import { noteShown } from "./read.ts";
import { waitUntil } from "./wait.ts";

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY;
}

/** What tmux says when the session is gone, as against a client that left it or could not show it. */
const GONE = /exited|no sessions|can't find session|no server/;
/** An agent is given some seconds to end. Then its session is saved, or, after a trim or a move, has a new agent. */
const ENDING_MS = 60_000;

/** Shows the agent's own UI, or a chat if it has none, until the user leaves or the agent ends. The picker may lead on to others. */
export async function attach(api: Api, sessionId: string): Promise<void> {
  let next = await visit(api, sessionId);
  while (next !== undefined) next = await visit(api, await wake(api, next));
}

/** The picker also lists the sessions that have ended with news. */
export async function wake(api: Api, sessionId: string): Promise<string> {
  if ((await api.session(sessionId)).state !== "saved") return sessionId;
  return (await api.resume({ sessionId, env: launchEnv() })).sessionId;
}

/** Gives the session to show next, if there is one. */
async function visit(api: Api, sessionId: string): Promise<string | undefined> {
  const command = await attachCommand(api, sessionId);
  if (!hasTerminal())
    throw new UsageError("Attaching needs a terminal. In a script, use `codetap send` and `codetap show`.");
  const id = shortId(sessionId);
  const goesOn = `It goes on running. To come back: codetap attach ${id}`;
  const key = await (await import("./picker/key.ts")).pickerKey();
  if (!command) {
    const { hasEnded, next } = await (await import("./chat/chat.ts")).chat(api, sessionId, key);
    if (hasEnded) return afterAgent(api, sessionId);
    if (next === undefined) note(goesOn);
    return next;
  }
  const options = [";", "set-option", OPTIONS.session, sessionId, ";", "set-option", OPTIONS.key, key];
  const { code, said, next } = await runTmux([...command, ...options]);
  if (!GONE.test(said)) {
    // The key that leaves takes the client with it, before the daemon can see that someone was there.
    if (code === 0) await noteShown(api, sessionId);
    if (code === 0 && next === undefined) note(goesOn);
    if (code === 0) return next;
    throw new CodeTapError("internal", `tmux could not attach (${said}). Check TERM, then run: codetap attach ${id}`);
  }
  return afterAgent(api, sessionId, command);
}

/** Gives the session if it goes on with a new agent, and else says how it ended. `gone` led to the old one's terminal. */
async function afterAgent(api: Api, sessionId: string, gone?: string[]): Promise<string | undefined> {
  const savedOrRestarted = async (): Promise<Session | undefined> => {
    // This comes first, since it waits for a move, in the middle of which the session is saved.
    const now = await attachCommand(api, sessionId).catch(() => gone);
    const session = await api.session(sessionId);
    return session.state === "saved" || !gone || now?.join() !== gone.join() ? session : undefined;
  };
  const ended = await poll(savedOrRestarted, ENDING_MS, 50).catch(() => undefined);
  if (ended && ended.state !== "saved") return sessionId;
  if (ended?.exit && ended.exit.code !== 0) throw endedError(ended);
  if (ended?.exit) await noteShown(api, sessionId);
  note(`The session has ended. To go on: codetap --resume ${shortId(sessionId)}`);
  return undefined;
}

/** Undefined for an agent that has no terminal. */
async function attachCommand(api: Api, sessionId: string): Promise<string[] | undefined> {
  try {
    return (await api.attachment(sessionId)).command;
  } catch (error) {
    if (error instanceof CodeTapError && error.code === "unsupported" && !(await api.session(sessionId)).byHand)
      return undefined;
    throw error;
  }
}

/** tmux draws on the terminal that is its stdin. What it prints is only why it ended. */
async function runTmux([file = "", ...args]: string[]): Promise<{ code: number | null; said: string; next?: string }> {
  // Without TMUX, tmux does not mind running inside the user's own.
  const child = spawn(file, args, { stdio: ["inherit", "pipe", "pipe"], env: { ...process.env, TMUX: undefined } });
  let said = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (said += text));
  const [code] = (await once(child, "close")) as [number | null];
  return { code, said: said.trim(), next: takeChoice(child.pid ?? 0) };
}

/** After a start or a resume: attaches, or waits for the agent to be up and prints the session. */
export async function enter(api: Api, command: Command, { sessionId, announcement }: Started): Promise<void> {
  if (announcement) note(plainText(announcement));
  const detach = command.optsWithGlobals<{ detach?: boolean }>().detach || wantsJson(command);
  if (!detach && hasTerminal() && (await mayAttach(api, sessionId))) return attach(api, sessionId);
  const session = await waitUntil((view) =>
    view.sessions[sessionId]?.state === "starting" ? undefined : api.session(sessionId),
  );
  if (session.state === "saved") throw endedError(session);
  await report(command, session, () => sessionId);
  if (session.state === "waiting" && !wantsJson(command)) note("The agent waits for an answer: see `codetap inbox`.");
}

/** An agent may not attach, even if its shell has a terminal. `attach` reports any other fault. */
function mayAttach(api: Api, sessionId: string): Promise<boolean> {
  return api.attachment(sessionId).then(
    () => true,
    (error: unknown) => !(error instanceof CodeTapError && error.code === "forbidden"),
  );
}

export function endedError({ exit }: Session): CodeTapError {
  return new CodeTapError("agent_failed", `The agent has ended. ${exit?.reason ?? "The session was closed."}`);
}
