import type { Answer, OpenRequest } from "../../../protocol/request.ts";
import { plainText } from "../../../protocol/text.ts";
import { Answering } from "../chat/answering.ts";
import { style, UsageError } from "../output.ts";
import { breakLines } from "./fit.ts";

/** One request as it was when the user opened it. What is typed here can go to no other. */
export class Card {
  readonly request: OpenRequest;
  readonly #answering: Answering;
  #top = 0;
  #hasShownEnd = false;

  constructor(request: OpenRequest) {
    this.request = request;
    this.#answering = new Answering(request);
  }

  get hint(): string {
    return this.#hasShownEnd ? `${this.#answering.hint} Enter answers.` : "There is more: ↓ or PgDn.";
  }

  /** A request can keep its id and ask for something else. */
  isAmong(requests: readonly OpenRequest[]): boolean {
    const open = requests.find(({ id }) => id === this.request.id);
    return JSON.stringify(open) === JSON.stringify(this.request);
  }

  scroll(rows: number): void {
    this.#top = Math.max(0, this.#top + rows);
  }

  lines(columns: number, rows: number): string[] {
    const all = breakLines(plainText(this.#answering.card), columns);
    this.#top = Math.min(this.#top, Math.max(0, all.length - rows));
    if (this.#top + rows >= all.length) this.#hasShownEnd = true;
    return all.map((line, at) => (at === 0 ? style("yellow", line) : line)).slice(this.#top, this.#top + rows);
  }

  /** Undefined while there are more questions. It throws for a line that is no answer. */
  take(line: string): Answer | undefined {
    if (!this.#hasShownEnd) throw new UsageError("Read it to the end first: ↓ or PgDn.");
    const answer = this.#answering.take(line);
    if (!answer) [this.#top, this.#hasShownEnd] = [0, false];
    return answer;
  }
}
