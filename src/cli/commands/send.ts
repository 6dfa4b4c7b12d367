import type { Command } from "commander";
import type { Api } from "../../client/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Item } from "../../protocol/item.ts";
import type { Message } from "../../protocol/message.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import { endOfTurn, turnOf } from "../../protocol/turn.ts";
import { endedError } from "../attach.ts";
import { note, report } from "../output.ts";
import { waitUntil } from "../wait.ts";
import { readWords } from "./launch.ts";
import { findSession, ID_HELP } from "./sessions.ts";

export function sendCommand(program: Command): void {
  program
    .command("send")
    .description("send a message; it waits its turn if the agent is busy")
    .argument("<id>", ID_HELP)
    .argument("<text...>", "the message; - reads it from stdin")
    .option("--wait", "wait for the turn to end and print the reply")
    .action(async (id: string, words: string[], { wait }: { wait?: boolean }, command: Command) => {
      const text = await readWords(words);
      const { api, session } = await findSession(id);
      const message = await api.send(session.sessionId, { id: crypto.randomUUID(), text });
      if (!wait) return report(command, message, () => (message.reason ? `Queued. ${message.reason}.` : "Sending."));

      const items = await waitForTurn(api, message);
      const reply = items.flatMap((item) => (item.kind === "assistant" ? [item.text] : [])).join("\n\n");
      const { id: messageId, sessionId } = message;
      await report(command, { id: messageId, sessionId, state: "delivered", text: reply, items }, () =>
        plainText(reply),
      );
      const last = endOfTurn(items.filter((item) => item.kind !== "notice" || item.level === "error"));
      if (last?.kind === "notice") throw new CodeTapError("agent_failed", `The turn failed: ${last.text}`);
    });
}

/** Resolves with the items that follow the message. */
async function waitForTurn(api: Api, message: Message): Promise<Item[]> {
  const { sessionId, id } = message;
  const told = new Set<string>();
  let delivered = false;
  await waitUntil(async (view) => {
    for (const request of view.requests.filter((open) => open.sessionId === sessionId && !told.has(open.id))) {
      told.add(request.id);
      note(`Waiting for an answer to "${oneLine(request.title, 80)}": see \`codetap inbox\`.`);
    }
    const session = view.sessions[sessionId] ?? (await api.session(sessionId));
    const isAsking = view.requests.some((open) => open.sessionId === sessionId);
    if (session.state === "saved" && !isAsking) throw endedError(session);
    if (view.messages.some((other) => other.id === id && (other.state === "queued" || other.state === "sent")))
      return undefined;
    if (!delivered) {
      const { state, reason = "" } = await api.message(sessionId, id);
      if (state !== "delivered") throw new CodeTapError("agent_failed", `The message is ${state}. ${reason}`.trim());
      delivered = true;
    }
    return session.state === "idle" || undefined;
  });
  return itemsAfter(api, message);
}

async function itemsAfter(api: Api, { sessionId, text }: Message): Promise<Item[]> {
  const { items } = await api.items(sessionId, { limit: 1000 });
  return turnOf(items, text)?.items ?? [];
}
