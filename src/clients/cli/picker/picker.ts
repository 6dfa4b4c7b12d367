import { messageOf } from "../../../protocol/errors.ts";
import type { Answer, OpenRequest } from "../../../protocol/request.ts";
import type { Session } from "../../../protocol/session.ts";
import { oneLine } from "../../../protocol/text.ts";
import { style, width } from "../output.ts";
import { Card } from "./card.ts";
import { cut } from "./fit.ts";
import { renderGist, renderRows, rowsOf } from "./rows.ts";
import type { Row } from "./rows.ts";

export type Key =
  | { name: "up" | "down" | "pageup" | "pagedown" | "enter" | "tab" | "escape" | "backspace" | "clear" | "quit" }
  | { name: "text"; text: string };

export interface Known {
  sessions: Session[];
  requests: readonly OpenRequest[];
  /** Why nothing is known. */
  absence?: string;
}

export interface Opening {
  /** The session that the user is attached to. */
  here?: string;
  /** The one that the cursor starts on. */
  likely?: string;
  filter?: string;
}

export interface PickerParts extends Opening {
  answer(requestId: string, answer: Answer): Promise<unknown>;
  /** With the session to go to, if one was chosen. */
  done(sessionId?: string): void;
  changed(): void;
  now(): number;
}

/** Keys that come this soon after another request has slid under the cursor were meant for the one before. */
const REACTION_MS = 1000;
/** The lines around the list, and around a card. */
const FRAME = { list: 6, card: 5 };

/** The list of sessions and the card of one's request, as keys change them. It knows nothing of a terminal. */
export class Picker {
  readonly #parts: PickerParts;
  #known: Known = { sessions: [], requests: [], absence: "Loading…" };
  #filter: string;
  /** The cursor stays on its session while the rows move. */
  #chosenId: string | undefined;
  #top = 0;
  #page = 1;
  #card: Card | undefined;
  #line = "";
  #isSending = false;
  #slidAt = -Infinity;
  #hasListed = false;
  #notice: { text: string; tone: "green" | "red" } | undefined;

  constructor(parts: PickerParts) {
    this.#parts = parts;
    this.#filter = oneLine(parts.filter ?? "", 200);
    this.#chosenId = parts.likely;
  }

  update(known: Known): void {
    const before = JSON.stringify(this.#chosen()?.request);
    this.#known = known;
    const chosen = this.#chosen();
    if (this.#hasListed && JSON.stringify(chosen?.request) !== before) this.#slidAt = this.#parts.now();
    this.#hasListed ||= known.absence === undefined;
    this.#chosenId = chosen?.session.sessionId ?? this.#chosenId;
  }

  press(key: Key): void {
    if (key.name === "quit") return this.#parts.done();
    if (this.#isSending) return;
    this.#notice = undefined;
    if (this.#card) this.#pressOnCard(this.#card, key);
    else this.#pressOnList(key);
  }

  /** The whole screen, and the place of the cursor, counted from 0. */
  render(columns: number, rows: number): { lines: string[]; cursor: { x: number; y: number } } {
    this.#page = Math.max(1, rows - (this.#card ? FRAME.card : FRAME.list));
    const rule = style("dim", "─".repeat(columns));
    const body = (lines: string[]): string[] => Array.from({ length: this.#page }, (_, at) => lines[at] ?? "");
    const foot = (keys: string): string => style(this.#notice?.tone ?? "dim", cut(this.#notice?.text ?? keys, columns));
    if (this.#card) {
      const { sessionId, subagent } = this.#card.request;
      const from = this.#known.sessions.find((session) => session.sessionId === sessionId);
      const head = [from?.adapter, from?.project.name, subagent, from?.title].filter(Boolean).join(" · ");
      const isOpen = this.#card.isAmong(this.#known.requests);
      const gone = this.#known.absence ?? "That request has closed or changed. Nothing was sent from here.";
      const card = isOpen || this.#isSending ? this.#card.lines(columns, this.#page) : [cut(gone, columns)];
      const prompt = `answer> ${tail(this.#line, columns - 9)}`;
      const keys = this.#isSending ? "Sending…" : `${isOpen ? this.#card.hint : ""} Esc goes back.`;
      const lines = [style("bold", cut(head, columns)), rule, ...body(card), rule, prompt, foot(keys)];
      return { lines, cursor: { x: width(prompt), y: lines.length - 2 } };
    }
    const all = this.#rows();
    const chosen = this.#chosen(all);
    const at = chosen ? all.indexOf(chosen) : 0;
    this.#top = Math.max(0, at - this.#page + 1, Math.min(this.#top, at, all.length - this.#page));
    const none = this.#known.absence ?? (this.#filter ? "No session has that." : "No session is live.");
    const list = all.length > 0 ? renderRows(all, chosen, columns).slice(this.#top) : [cut(none, columns)];
    const prompt = `> ${tail(this.#filter, columns - 14)}`;
    const place = chosen ? `${at + 1}/${all.length}` : "";
    const head =
      prompt +
      style("dim", (this.#filter ? "" : "Type to filter").padEnd(columns - width(prompt) - place.length) + place);
    const keys = [
      chosen?.request && canAnswer(chosen.request) && "Tab answers here",
      chosen && (chosen.session.state === "saved" ? "Enter resumes" : "Enter switches"),
      "↑↓ choose",
      "Esc closes",
    ];
    const gist = chosen ? renderGist(chosen, columns) : ["", ""];
    const lines = [head, rule, ...body(list), rule, ...gist, foot(keys.filter(Boolean).join(" · "))];
    return { lines, cursor: { x: width(prompt), y: 0 } };
  }

  #rows(): Row[] {
    return rowsOf(this.#known.sessions, this.#known.requests, this.#filter, this.#parts.here);
  }

  #chosen(rows = this.#rows()): Row | undefined {
    return (
      rows.find(({ session }) => session.sessionId === this.#chosenId) ?? rows.find((row) => !row.isHere) ?? rows[0]
    );
  }

  #pressOnList(key: Key): void {
    const rows = this.#rows();
    const chosen = this.#chosen(rows);
    const step = this.#stepOf(key);
    if (key.name === "escape") return this.#parts.done();
    if (key.name === "enter") return chosen && this.#enter(chosen);
    if (key.name === "tab") return chosen && this.#open(chosen);
    if (step !== 0 && chosen) {
      this.#chosenId = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(chosen) + step))]?.session.sessionId;
    } else if (step === 0) {
      this.#filter = edit(this.#filter, key);
      this.#chosenId = undefined;
      this.#chosenId = this.#chosen()?.session.sessionId;
    }
  }

  #enter({ session, isHere }: Row): void {
    if (session.byHand) this.#refuse("You started it by hand, so it is in a terminal of your own.");
    else if (session.headless) this.#refuse("A script's turn runs there, with no terminal.");
    else this.#parts.done(isHere ? undefined : session.sessionId);
  }

  #open({ request }: Row): void {
    if (!request) return this.#refuse("It has no request to answer.");
    if (!canAnswer(request)) return this.#refuse("That one is answered in the session's own terminal.");
    this.#card = new Card(request);
    this.#line = "";
  }

  #pressOnCard(card: Card, key: Key): void {
    const isOpen = card.isAmong(this.#known.requests);
    // A card that has closed stays up, so that the rest of an answer does not land in the list.
    if (key.name === "escape" || key.name === "tab" || (key.name === "enter" && !isOpen)) this.#card = undefined;
    else if (key.name === "enter") void this.#answer(card).finally(() => this.#parts.changed());
    else if (this.#stepOf(key) !== 0) card.scroll(this.#stepOf(key));
    else this.#line = edit(this.#line, key);
  }

  async #answer(card: Card): Promise<void> {
    if (this.#parts.now() - this.#slidAt < REACTION_MS) {
      this.#line = "";
      return this.#refuse("This request has only just come. Read it, then answer.");
    }
    try {
      const answer = card.take(this.#line);
      if (answer) {
        this.#isSending = true;
        await this.#parts.answer(card.request.id, answer);
        const label = card.request.options.find(({ id }) => id === answer.option)?.label;
        this.#notice = { text: `Answered: ${label}`, tone: "green" };
        this.#card = undefined;
      }
      this.#line = "";
    } catch (error) {
      this.#refuse(messageOf(error));
    } finally {
      this.#isSending = false;
    }
  }

  #stepOf({ name }: Key): number {
    const steps: Partial<Record<Key["name"], number>> = { up: -1, down: 1, pageup: -this.#page, pagedown: this.#page };
    return steps[name] ?? 0;
  }

  #refuse(text: string): void {
    this.#notice = { text, tone: "red" };
  }
}

function canAnswer({ options }: OpenRequest): boolean {
  return options.length > 0;
}

function edit(line: string, key: Key): string {
  if (key.name === "text") return line + key.text;
  if (key.name === "backspace") return Array.from(line).slice(0, -1).join("");
  return key.name === "clear" ? "" : line;
}

function tail(line: string, columns: number): string {
  const chars = Array.from(line).slice(-Math.max(1, columns));
  while (chars.length > 0 && width(chars.join("")) > columns) chars.shift();
  return chars.join("");
}
