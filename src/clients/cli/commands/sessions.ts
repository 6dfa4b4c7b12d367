import type { Command } from "commander";
import { findHome } from "../../../platform/home.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { shownUpTo } from "../../../protocol/news.ts";
import { AT_START, placeReviews } from "../../../protocol/review-marks.ts";
import { plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { attach, hasTerminal, wake } from "../attach.ts";
import { connect, refuseAnyAgent } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { Ambiguous, findSession, ID_HELP, sessionNamed } from "../names.ts";
import { positiveCount } from "../option-values.ts";
import { agentLabels, indent, report, shortId, style, UsageError } from "../output.ts";
import { noteShown } from "../read.ts";
import { renderItem, renderReview, renderSessions } from "../render/sessions.ts";

export function sessionCommands(program: Command): void {
  program
    .command("attach")
    .description(
      "open a live session in the agent's own terminal UI; Ctrl+Q lists the others, Ctrl+\\ leaves it running",
    )
    .argument("[id]", `${ID_HELP}; default: this project's only live session, else you choose`)
    .action(async (id: string | undefined) => {
      const api = await connect();
      const sessionId = await (id ? namedToAttach(api, id) : obviousToAttach(api));
      if (sessionId !== undefined) await attach(api, sessionId);
    });

  program
    .command("show")
    .description("print a session's conversation")
    .argument("<id>", ID_HELP)
    .option("--limit <count>", "how many of the newest items to print", positiveCount, 200)
    .action(async (id: string, { limit }: { limit: number }, command: Command) => {
      const { api, session, machine } = await findSession(id, { everywhere: true });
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
        const text = [head, ...more, ...timeline, ...notes, ...end].join("\n\n");
        // Nothing has checked the fields of another machine's items.
        return machine ? plainText(text) : text;
      });
      if (session.unread) await noteShown(api, session.sessionId, shownUpTo(session));
    });

  program
    .command("interrupt")
    .description("stop a session's running turn or its wait for a limit, and hold what is queued")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "acts", everywhere: true });
      await report(command, await api.interrupt(session.sessionId), () => "");
    });

  program
    .command("close")
    .description("end a session's agent; the conversation stays")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "acts", everywhere: true });
      await report(
        command,
        await api.close(session.sessionId),
        () =>
          `Closed. To go on${session.machine ? `, on ${session.machine}` : ""}: codetap --resume ${shortId(session.sessionId)}`,
      );
    });
}

async function namedToAttach(api: Api, name: string): Promise<string | undefined> {
  try {
    return (await sessionNamed(api, name)).session.sessionId;
  } catch (error) {
    const isChoice = error instanceof Ambiguous && hasTerminal();
    if (isChoice && (await api.titled(name)).some(({ state }) => state !== "saved")) return letChoose(api, name);
    throw error;
  }
}

async function obviousToAttach(api: Api): Promise<string | undefined> {
  const here = await api.activeSessions(currentFolder());
  const live = here.length > 0 ? here : await api.activeSessions();
  if (live.length === 0) throw new CodeTapError("not_found", "There is no live session. Start one with `codetap new`.");
  if (live.length === 1) return live[0]?.sessionId;
  if (hasTerminal()) return letChoose(api, "", live[0]?.sessionId);
  const choices = indent(renderSessions(live, await agentLabels(api)));
  throw new UsageError(`More than one session is live, and choosing needs a terminal. Name one:\n${choices}`);
}

async function letChoose(api: Api, filter: string, likely?: string): Promise<string | undefined> {
  await refuseAnyAgent(findHome(), "attach to a session");
  const chosen = await (await import("../picker/screen.ts")).pick(api, { filter, likely });
  return chosen && wake(api, chosen);
}
