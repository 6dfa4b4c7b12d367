import { InvalidArgumentError } from "commander";
import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import { shownUpTo } from "../../../protocol/news.ts";
import { AT_START, placeReviews } from "../../../protocol/review-marks.ts";
import type { Session } from "../../../protocol/session.ts";
import { plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { attach } from "../attach.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { agentLabels, report, shortId, style } from "../output.ts";
import { noteShown } from "../read.ts";
import { renderItem, renderReview, renderSessions } from "../render.ts";

export const ID_HELP = "a session's or conversation's id, or the start of one";

export async function findSession(id: string): Promise<{ api: Api; session: Session }> {
  const api = await connect();
  return { api, session: await api.session(id, { prefix: true }) };
}

export function sessionCommands(program: Command): void {
  program
    .command("attach")
    .description("open a live session in the agent's own terminal UI; Ctrl+\\ leaves it running")
    .argument("[id]", `${ID_HELP}; default: this project's latest, else the only live one`)
    .action(async (id: string | undefined) => {
      const api = await connect();
      const session = id
        ? await api.session(id, { prefix: true })
        : ((await api.activeSessions(currentFolder()))[0] ?? (await onlyLive(api)));
      await attach(api, session.sessionId);
    });

  program
    .command("show")
    .description("print a session's conversation")
    .argument("<id>", ID_HELP)
    .option("--limit <count>", "how many of the newest items", positiveCount, 200)
    .action(async (id: string, { limit }: { limit: number }, command: Command) => {
      const { api, session } = await findSession(id);
      const { items, before, unknown } = await api.items(session.sessionId, { limit });
      const reviews = await api.reviews.of(session.sessionId);
      await report(command, { ...session, items, before, unknown, reviews }, async () => {
        const marks = placeReviews({ items, before }, reviews);
        const marksAfter = (place: string): string[] => marks.get(place)?.map(renderReview) ?? [];
        const timeline = [
          ...marksAfter(AT_START),
          ...items.flatMap((item) => [renderItem(item), ...marksAfter(item.id)]),
        ];
        const head = renderSessions([session], await agentLabels(api));
        const more = before ? [style("dim", "… earlier items are left out; raise --limit")] : [];
        const end = session.exit ? [style("yellow", `The agent has ended. ${plainText(session.exit.reason)}`)] : [];
        const notes = [
          session.warning && plainText(session.warning),
          unknown && `Records of a type that CodeTap does not know are left out: ${unknown.join(", ")}.`,
          session.missing === "file" && "The agent's file of this conversation is gone.",
          session.forkedFrom &&
            plainText(`Forked from ${shortId(session.forkedFrom.sessionId)} (${session.forkedFrom.title}).`),
          session.onlyCopy && "The agent has deleted its file. This is CodeTap's copy.",
          session.landed &&
            plainText(`Its task has landed: ${session.landed.url ?? `merged into ${session.landed.base}`}`),
          session.missing === "folder" && "Its folder is gone. To go on in this one, add --here to --resume.",
        ].flatMap((note) => (note ? style("dim", note) : []));
        return [head, ...more, ...timeline, ...notes, ...end].join("\n\n");
      });
      if (session.unread) await noteShown(api, session.sessionId, shownUpTo(session));
    });

  program
    .command("interrupt")
    .description("stop a session's running turn or its wait for a limit, and hold what is queued")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id);
      await report(command, await api.interrupt(session.sessionId), () => "");
    });

  program
    .command("close")
    .description("end a session's agent; the conversation stays")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id);
      await report(
        command,
        await api.close(session.sessionId),
        () => `Closed. To go on: codetap --resume ${shortId(session.sessionId)}`,
      );
    });
}

async function onlyLive(api: Api): Promise<Session> {
  const [session, ...others] = await api.activeSessions();
  if (session && others.length === 0) return session;
  throw new CodeTapError(
    "not_found",
    "This project has no live session. Name one (`codetap -A` lists them), or run `codetap new`.",
  );
}

export function positiveCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 1000) throw new InvalidArgumentError("Give a number from 1 to 1000.");
  return Number(text);
}
