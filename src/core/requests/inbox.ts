import type { AgentRequest } from "../../agents/adapter.ts";
import { alreadyAnswered } from "../../agents/shared/requests.ts";
import type { Clock } from "../../platform/clock.ts";
import { sha256 } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Answer, OpenRequest, Question } from "../../protocol/request.ts";
import { plainText } from "../../protocol/text.ts";
import type { Hub } from "../hub.ts";
import type { RequestTable } from "../store/requests.ts";

interface Entry {
  request: OpenRequest;
  answer: AgentRequest["answer"];
  /** Who asks: the session's agent, or a part of CodeTap. */
  owner: string;
}

/** Every open request. The drivers say what is open; the first answer wins. */
export class Inbox {
  readonly #table: RequestTable;
  readonly #hub: Hub;
  readonly #clock: Clock;
  readonly #open = new Map<string, Entry>();
  /** Requests whose answer is on its way, and their sessions. */
  readonly #answering = new Map<string, string>();

  constructor(table: RequestTable, hub: Hub, clock: Clock) {
    this.#clock = clock;
    this.#table = table;
    this.#hub = hub;
  }

  /** Longest wait first. */
  list(): OpenRequest[] {
    return [...this.#open.values()].map(({ request }) => request).toSorted((a, b) => a.since - b.since);
  }

  /**
   * Makes these the open requests of one owner in a session. An id follows from the key and the `scope`, such as a
   * launch, so it outlasts the daemon.
   */
  raise(sessionId: string, owner: string, requests: AgentRequest[], scope = owner): void {
    const current = new Map(requests.map((request) => [sha256(`${scope} ${request.key}`).slice(0, 16), request]));
    for (const [id, entry] of this.#open) {
      if (entry.request.sessionId !== sessionId || entry.owner !== owner || current.has(id)) continue;
      this.#open.delete(id);
      this.#hub.publish({ type: "request.closed", id, sessionId });
    }
    for (const [id, { kind, title, text, tool, questions, subagent, turnId, isOptional, options, answer }] of current) {
      const known = this.#open.get(id)?.request;
      const since = known?.since ?? this.#table.note(id, this.#clock.now());
      const request = {
        id,
        sessionId,
        kind,
        title,
        text,
        tool,
        questions,
        subagent,
        turnId,
        isOptional,
        options,
        since,
      };
      this.#open.set(id, { request, answer, owner });
      if (JSON.stringify(known) !== JSON.stringify(request)) this.#hub.publish({ type: "request.opened", request });
    }
  }

  /** The agent may look idle before an answer's follow-up is in the outbox. */
  isAnswering(sessionId: string): boolean {
    return [...this.#answering.values()].includes(sessionId);
  }

  sessionOf(id: string): string | undefined {
    return this.#open.get(id)?.request.sessionId;
  }

  async answer(id: string, given: Answer, onFollowUp: (sessionId: string, text: string) => void): Promise<void> {
    const entry = this.#open.get(id);
    if (!entry && this.#table.since(id) === undefined) {
      throw new CodeTapError("not_found", `There is no request "${id}". \`codetap inbox\` lists the open ones.`);
    }
    if (!entry || this.#answering.has(id)) throw alreadyAnswered();
    const answer = checkAnswer(entry.request, given);
    this.#answering.set(id, entry.request.sessionId);
    try {
      const followUp = (await entry.answer(answer))?.followUp;
      if (followUp) onFollowUp(entry.request.sessionId, followUp);
    } finally {
      this.#answering.delete(id);
    }
  }
}

function checkAnswer({ options, questions }: OpenRequest, given: Answer): Answer {
  const option = options.find(({ id }) => id === given.option);
  if (!option) {
    const fix =
      options.length > 0
        ? `Choose one of: ${options.map(({ id }) => id).join(", ")}.`
        : "Answer it in the agent's terminal.";
    throw new CodeTapError("bad_request", `This request has no option "${given.option}". ${fix}`);
  }
  const text = ownWords(given.text);
  if (option.text === "required" && !text)
    throw new CodeTapError("bad_request", `"${option.label}" needs some text. Say what to change.`);
  if (!questions || option.id !== "submit") return { option: option.id, text };
  if (given.answers?.length !== questions.length) {
    throw new CodeTapError("bad_request", `Give one answer for each of the ${questions.length} question(s).`);
  }
  return {
    option: option.id,
    answers: questions.map((question, index) => checkChoices(question, given.answers?.[index])),
  };
}

function checkChoices(
  question: Question,
  given: NonNullable<Answer["answers"]>[number] | undefined,
): { choices: string[]; text?: string } {
  const choices = [...new Set(given?.choices)];
  const text = ownWords(given?.text);
  const labels = question.choices.map(({ label }) => label);
  const unknown = choices.find((choice) => !labels.includes(choice));
  const fault =
    unknown !== undefined
      ? `has no choice "${unknown}". Choose from: ${labels.join(", ")}`
      : choices.length === 0 && !text
        ? "has no answer. Choose something, or write your own"
        : choices.length > 1 && !question.multiple && "takes only one choice";
  if (fault) throw new CodeTapError("bad_request", `"${question.text}" ${fault}.`);
  return { choices, text };
}

function ownWords(text: string | undefined): string | undefined {
  return plainText(text ?? "").trim() || undefined;
}
