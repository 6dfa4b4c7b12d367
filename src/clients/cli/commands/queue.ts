import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import { oneLine } from "../../../protocol/text.ts";
import { nameTime } from "../../../protocol/time-text.ts";
import { findSession, ID_HELP } from "../names.ts";
import { report, shortId, style, table, UsageError } from "../output.ts";
import { readTime, TIME_HELP } from "../time.ts";

interface Options {
  cancel?: boolean;
  now?: boolean;
  text?: string;
  at?: string;
}

export function queueCommand(program: Command): void {
  program
    .command("queue")
    .description("list a session's queued and scheduled messages, or change one")
    .argument("<id>", ID_HELP)
    .argument("[message]", "a message's id, or the start of one")
    .option("--cancel", "cancel it")
    .option("--now", "send it now; this stops the running turn")
    .option("--text <text>", "replace its text")
    .option("--at <time>", `send it at this time: ${TIME_HELP}`)
    .action(async (id: string, start: string | undefined, { cancel, now, text, at }: Options, command: Command) => {
      const wishes = [cancel, now, text ?? at].filter((wish) => wish !== undefined).length;
      if (wishes !== (start === undefined ? 0 : 1))
        throw new UsageError("To change a message, give its id and one of --cancel, --now, or --text and --at.");
      const sendAt = at === undefined ? undefined : readTime(at, Date.now());
      const { api, session } = await findSession(id, { stakes: "acts" });
      const messages = await api.messages(session.sessionId);
      if (start === undefined) return report(command, messages, () => renderQueue(messages) || "Nothing is queued.");

      const { sessionId, id: messageId } = findMessage(messages, start, id);
      const changed = await (cancel
        ? api.cancelMessage(sessionId, messageId)
        : now
          ? api.sendNow(sessionId, messageId)
          : api.editMessage(sessionId, messageId, text, sendAt));
      await report(command, changed, () => renderQueue([changed]));
    });
}

function findMessage(messages: Message[], start: string, session: string): Message {
  const exact = messages.filter(({ id }) => id === start);
  const [message, ...others] = exact.length > 0 ? exact : messages.filter(({ id }) => start && id.startsWith(start));
  if (others.length > 0) throw new UsageError(`"${start}" starts more than one message's id. Give more of it.`);
  if (message) return message;
  throw new CodeTapError("not_found", `No message "${start}" waits there. \`codetap queue ${session}\` lists them.`);
}

function renderQueue(messages: Message[]): string {
  return table(
    messages.map(({ id, state, held, sendAt, reason = "", text }) => [
      oneLine(/^[\da-f]{8}-/.test(id) ? shortId(id) : id, 200),
      sendAt === undefined ? (held ? "held" : state) : "scheduled",
      oneLine(text, 60),
      style("dim", sendAt === undefined ? oneLine(reason, 120) : `Goes ${nameTime(sendAt, Date.now())}`),
    ]),
  );
}
