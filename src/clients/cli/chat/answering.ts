import type { Answer, OpenRequest, Question } from "../../../protocol/request.ts";
import { oneLine, revealControls } from "../../../protocol/text.ts";
import { indent, style, UsageError } from "../output.ts";

/** One request, answered line by line. */
export class Answering {
  readonly request: OpenRequest;
  readonly #answers: NonNullable<Answer["answers"]> = [];

  constructor(request: OpenRequest) {
    this.request = request;
  }

  /** With the whole command or diff, since this is what the user approves. */
  get card(): string {
    const { title, text, tool, options } = this.request;
    const question = this.#question;
    const call = tool?.diff ? `${tool.summary}\n${tool.diff}` : (tool?.input ?? tool?.summary);
    const choices = question
      ? question.choices.map(({ label, description }) => (description ? `${label}: ${description}` : label))
      : options.map(({ label, covers }) => (covers ? `${label} (covers ${covers})` : label));
    const body = [
      ...(question ? [question.text !== oneLine(title, 100) && question.text] : [text, call]),
      ...choices.map((one, at) => `${at + 1}. ${one}`),
    ];
    return `${style("yellow", oneLine(title, 100))}\n${indent(revealControls(body.filter(Boolean).join("\n")))}`;
  }

  get hint(): string {
    const question = this.#question;
    if (!question)
      return `Type a number${this.request.options.some(({ text }) => text) ? ", and any words after it" : ""}.`;
    return `Type ${question.multiple ? "numbers" : "a number"}${question.freeText ? ", or your own words" : ""}.`;
  }

  /** Undefined while there are more questions. It throws for a line that is no answer. */
  take(line: string): Answer | undefined {
    const question = this.#question;
    if (!question) return this.#choose(line);
    const answer = this.#reply(question, line.trim());
    // The last is not kept, so that it can be given again if the agent does not take it.
    if (this.#answers.length + 1 === this.request.questions?.length)
      return { option: "submit", answers: [...this.#answers, answer] };
    this.#answers.push(answer);
    return undefined;
  }

  get #question(): Question | undefined {
    return this.request.questions?.[this.#answers.length];
  }

  #choose(line: string): Answer {
    const [, number, text] = /^\s*(\d+)(?:\s+(\S.*))?\s*$/s.exec(line) ?? [];
    const option = this.request.options[Number(number) - 1];
    if (!option) throw new UsageError(`That is no answer. ${this.hint}`);
    if (text && !option.text) throw new UsageError("That answer takes no words. Type its number alone.");
    if (!text && option.text === "required") throw new UsageError("That answer needs your words after its number.");
    return { option: option.id, text };
  }

  #reply({ choices, multiple, freeText }: Question, line: string): { choices: string[]; text?: string } {
    const labels = line
      .split(/[\s,]+/)
      .map((word) => (/^\d+$/.test(word) ? choices[Number(word) - 1]?.label : undefined));
    if (labels.every((label) => label !== undefined) && (multiple || labels.length === 1))
      return { choices: [...new Set(labels)] };
    if (freeText && line) return { choices: [], text: line };
    throw new UsageError(`That is no answer. ${this.hint}`);
  }
}
