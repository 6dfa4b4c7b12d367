import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Message, MessageOutcome } from "../../../protocol/message.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import { AT_LIMIT, describeWait, nameTime } from "../../../protocol/time-text.ts";
import { explainOutcome } from "../../../protocol/turn-text.ts";
import type { Turn } from "../../../protocol/turn.ts";
import type { Api } from "../../api/api.ts";
import { endedError } from "../attach.ts";
import { readWords } from "../input.ts";
import type { Machine } from "../joined.ts";
import { findSession, ID_HELP } from "../names.ts";
import { seconds } from "../option-values.ts";
import { note, report, shortId, UsageError } from "../output.ts";
import { noteShown } from "../read.ts";
import { readTime, TIME_HELP } from "../time.ts";
import { waitUntil } from "../wait.ts";

interface SendOptions {
  at?: string;
  wait?: boolean;
  timeout?: number;
}

export function sendCommand(program: Command): void {
  program
    .command("send")
    .description("send a message; it waits its turn if the agent is busy")
    .argument("<id>", ID_HELP)
    .argument("<text...>", "the message; piped input joins it")
    .option("--at <time>", `send it later: ${TIME_HELP}`)
    .option("--wait", "wait for the turn to end and print the reply")
    .option("--timeout <seconds>", "with --wait: give up after this long; the turn goes on", seconds)
    .action(async (id: string, words: string[], { at, wait, timeout }: SendOptions, command: Command) => {
      if (timeout !== undefined && !wait)
        throw new UsageError("--timeout goes with --wait. Add that, or leave it out.");
      const sendAt = at === undefined ? undefined : readTime(at, Date.now());
      const text = await readWords(words);
      const { api, session, machine } = await findSession(id, { stakes: "acts", everywhere: true });
      const sent = await api.send(session.sessionId, { id: crypto.randomUUID(), text, sendAt });
      if (!wait) return report(command, sent, () => describeSent(sent, machine));
      if (sent.sendAt !== undefined) note(describeSent(sent, machine));

      const { message, turn, items } = await waitForOutcome(api, sent, timeout, machine);
      const { id: messageId, sessionId, state, reason = "" } = message;
      if (state === "queued") throw endedError(await api.session(sessionId));
      if (state !== "delivered") throw new CodeTapError("agent_failed", `The message is ${state}. ${reason}`.trim());
      if (!turn && message.as === "text")
        throw new CodeTapError(
          "offline",
          "The session has moved to another conversation. `codetap history` has the one with this turn.",
        );
      const reply = items.flatMap((item) => (item.kind === "assistant" ? [item.text] : [])).join("\n\n");
      await report(command, { id: messageId, sessionId, state, turn, text: reply, items }, () => plainText(reply));
      if (turn) await noteShown(api, sessionId, turn.endedAt);
      if (turn?.outcome === "limited") await noteWait(api, sessionId, turn);
      if (turn && turn.outcome !== "completed")
        throw new CodeTapError(turn.outcome === "interrupted" ? "cancelled" : "agent_failed", explainOutcome(turn));
    });

  program
    .command("release")
    .description(
      "send the messages that are held after a stop, a failure or the agent's end; at a plan's limit, try again now",
    )
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "acts", everywhere: true });
      await report(command, await api.release(session.sessionId), () => "");
    });
}

function describeSent({ id, sessionId, sendAt, reason }: Message, machine: Machine | undefined): string {
  if (sendAt === undefined) return reason ? plainText(`Queued. ${reason}.`) : "Sending.";
  const cancel = `codetap queue ${shortId(sessionId)} ${shortId(id)} --cancel`;
  return `It goes ${nameTime(sendAt, Date.now())}. \`${cancel}\` takes it back${machine ? `, on ${machine.name}` : ""}.`;
}

/** Says that the work goes on after the limit. Otherwise the user might send the message a second time. */
async function noteWait(api: Api, sessionId: string, turn: Turn): Promise<void> {
  const { limitWait } = await api.session(sessionId);
  if (limitWait?.turnId !== turn.id) return;
  const stop = `\`codetap interrupt ${shortId(sessionId)}\` stops that.`;
  note(`The session keeps this message, and ${describeWait(limitWait, Date.now())}. ${stop}`);
}

async function waitForOutcome(
  api: Api,
  { sessionId, id }: Message,
  timeout: number | undefined,
  machine: Machine | undefined,
): Promise<MessageOutcome> {
  // A longer delay would overflow the timer, which then fires at once.
  const signal =
    timeout === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(timeout * 1000), 2 ** 31 - 1));
  const told = new Set<string>();
  const tellOnce = (key: string, text: string): void => {
    if (!told.has(key)) note(plainText(text));
    told.add(key);
  };
  let isQueued = false;
  try {
    return await waitUntil(
      async ({ requests, sessions }) => {
        const open = requests.filter((request) => request.sessionId === sessionId && !request.isOptional);
        for (const request of open)
          tellOnce(request.id, `Waiting for an answer to "${oneLine(request.title, 80)}": see \`codetap inbox\`.`);
        const outcome = await api.outcome(sessionId, id, signal);
        if (outcome.isOver) return outcome;
        const { held, reason, state } = outcome.message;
        isQueued = state === "queued";
        const limitWait = reason === AT_LIMIT ? sessions[sessionId]?.limitWait : undefined;
        if (limitWait)
          tellOnce(`limit ${limitWait.since}`, `${reason}: the session ${describeWait(limitWait, Date.now())}.`);
        if (held && open.length === 0)
          tellOnce("held", `${reason}: \`codetap release ${shortId(sessionId)}\` sends it.`);
        return undefined;
      },
      signal,
      machine,
    );
  } catch (error) {
    if (!signal?.aborted) throw error;
    if (isQueued)
      throw new CodeTapError(
        "timeout",
        `The message is still queued after ${timeout} s, and will go. Do not send it again.`,
      );
    const fix = `\`codetap interrupt ${shortId(sessionId)}\` stops it.`;
    throw new CodeTapError("timeout", `The turn did not end within ${timeout} s, and goes on. ${fix}`);
  }
}
