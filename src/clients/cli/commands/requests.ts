import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Answer, OpenRequest } from "../../../protocol/request.ts";
import type { Session } from "../../../protocol/session.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { connect } from "../daemon-control.ts";
import { farState } from "../joined.ts";
import { collect } from "../option-values.ts";
import { agentLabels, report, shortId, UsageError } from "../output.ts";
import { renderRequest } from "../render/sessions.ts";

type Listed = OpenRequest & { machine?: string };

export function requestCommands(program: Command): void {
  program
    .command("inbox")
    .description("list what the agents are waiting on, with the commands that answer it")
    .action(async (_options, command: Command) => {
      const api = await connect();
      const { requests, farSessions } = await wholeInbox(api);
      await report(command, requests, async () => {
        const near = new Set(requests.flatMap(({ machine, sessionId }) => (machine === undefined ? sessionId : [])));
        const [sessions, tasks, label] = await Promise.all([
          Promise.all([...near].map((id) => api.session(id).catch(() => []))),
          api.tasks.list(),
          agentLabels(api),
        ]);
        const from = (id: string): string => {
          const session = [...tasks, ...sessions.flat(), ...farSessions].find(({ sessionId }) => sessionId === id);
          return session
            ? `${label(session.adapter)} · ${oneLine(session.project.name, 40)} · ${shortId(id)}`
            : shortId(id);
        };
        const render = (request: Listed): string =>
          request.machine === undefined
            ? renderRequest(request, from(request.sessionId))
            : plainText(renderRequest(request, `${request.machine} · ${from(request.sessionId)}`));
        return requests.map(render).join("\n\n") || "Nothing is waiting for you.";
      });
    });

  program
    .command("answer")
    .description("answer a request")
    .argument("<request>", "a request's id, or the start of one")
    .argument("<option>", "one of the request's options, such as allow or deny; for one question, a choice")
    .option("--text <text>", "your reason for a denial, or your feedback on a plan")
    .option("--reply <n=answer>", "with `submit`: a choice or your own words for question N; can be repeated", collect)
    .action(
      async (
        id: string,
        option: string,
        { text, reply = [] }: { text?: string; reply?: string[] },
        command: Command,
      ) => {
        const api = await connect();
        const [request, ...others] = (await wholeInbox(api)).requests.filter(
          (open) => id !== "" && open.id.startsWith(id),
        );
        if (others.length > 0) throw new UsageError(`"${id}" starts more than one request's id. Give more of it.`);
        const there = request?.machine === undefined ? api : api.on(request.machine);
        const answering = there.answer(request?.id ?? id, toAnswer(request, option, text, reply));
        await report(command, await answering.catch(explainMissing), () => "Answered.");
      },
    );
}

async function wholeInbox(api: Api): Promise<{ requests: Listed[]; farSessions: Session[] }> {
  const [own, far] = await Promise.all([api.requests(), farState(api, "requests", (there) => there.activeSessions())]);
  return { requests: [...own, ...far.requests].toSorted((a, b) => a.since - b.since), farSessions: far.sessions };
}

/** The daemon knows a closed request only by its whole id, and the inbox shows the start of it. */
function explainMissing(error: unknown): never {
  if (!(error instanceof CodeTapError) || error.code !== "not_found") throw error;
  throw new CodeTapError("not_found", `${error.message} Perhaps it was already answered.`);
}

function toAnswer(
  request: OpenRequest | undefined,
  option: string,
  text: string | undefined,
  replies: string[],
): Answer {
  const { questions = [] } = request ?? {};
  if (questions.length === 1 && questions[0]?.choices.some(({ label }) => label === option)) {
    return { option: "submit", answers: [{ choices: [option], text }] };
  }
  if (option !== "submit") return { option, text };
  const numbered = replies.map((reply) => {
    const [, number = questions.length === 1 ? "1" : "", value = ""] = /^(?:(\d+)=)?(.*)$/s.exec(reply) ?? [];
    if (!questions[Number(number) - 1]) throw new UsageError(`"${reply}" names no question. Write it as 1=ANSWER.`);
    return { index: Number(number) - 1, value };
  });
  const answers = questions.map(({ choices }, index) => {
    const values = numbered.filter((reply) => reply.index === index).map(({ value }) => value);
    const isChoice = (value: string): boolean => choices.some(({ label }) => label === value);
    return {
      choices: values.filter(isChoice),
      text: values.filter((value) => !isChoice(value)).join(", ") || undefined,
    };
  });
  return { option, answers };
}
