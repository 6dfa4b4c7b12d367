import { randomUUID } from "node:crypto";
import { findHome } from "../../../platform/home.ts";
import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { OpenRequest } from "../../../protocol/request.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import type { Link } from "../../api/link.ts";
import { localLink } from "../../api/local.ts";
import { note, style } from "../output.ts";
import { noteShown } from "../read.ts";
import { Answering } from "./answering.ts";
import { Editor } from "./editor.ts";
import { runSetting, settingCommand } from "./settings.ts";
import { othersOf, statusOf } from "./status.ts";
import { Transcript } from "./transcript.ts";

/** The rows that an unfinished line or the running calls may take. More could not be redrawn in a small terminal. */
const MOST_ROWS = 4;

/** What was being typed in each chat that the user has switched away from. */
const drafts = new Map<string, string>();

/** If neither field is set, the user has left. */
interface ChatEnd {
  /** The agent has ended. After a move, the session goes on with another. */
  hasEnded?: true;
  /** The session that was chosen in the picker. */
  next?: string;
}

/** A plain chat for an agent that has no UI of its own. `key` names the one that opens the picker. */
export async function chat(api: Api, sessionId: string, key: string): Promise<ChatEnd> {
  const link = await localLink(findHome());
  try {
    return await new Promise((resolve, reject) =>
      new TerminalChat({ api, link, sessionId, key, resolve, reject }).start(),
    );
  } finally {
    link.close();
  }
}

interface Parts {
  api: Api;
  link: Link;
  sessionId: string;
  key: string;
  resolve: (end: ChatEnd) => void;
  reject: (error: unknown) => void;
}

class TerminalChat {
  readonly #parts: Parts;
  readonly #transcript = new Transcript();
  #editor: Editor;
  /** The picker has the terminal. */
  #isPicking = false;
  /** The request whose card was printed last, while it is open. */
  #asked: Answering | undefined;
  /** The line answers that request. One that was begun as a message stays a message. */
  #isAnswering = false;
  /** A message that got no reply is sent again under the same id. */
  #unsent: { id: string; text: string } | undefined;
  #readUpTo: number | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#editor = this.#newEditor();
  }

  start(): void {
    const { link, sessionId, key } = this.#parts;
    link.watch(sessionId);
    link.subscribe(() => this.#draw());
    this.#restore(drafts.get(sessionId));
    this.#draw([
      style("dim", `Enter sends. Ctrl+C stops the agent. ${key} sessions. Ctrl+\\ leaves it running.`),
      style("dim", "/model, /mode and /effort show and change those."),
    ]);
  }

  #newEditor(): Editor {
    return new Editor({
      enter: (text) => this.#attempt(() => this.#enter(text)),
      stop: () => this.#attempt(() => this.#stop()),
      leave: () => this.#end(() => this.#parts.resolve({})),
      pick: () => void this.#pick().catch(this.#parts.reject),
      edited: () => this.#draw(),
    });
  }

  #restore(text: string | undefined): void {
    drafts.delete(this.#parts.sessionId);
    if (text) this.#editor.setText(text);
  }

  async #pick(): Promise<void> {
    const { api, sessionId, resolve } = this.#parts;
    const { text } = this.#editor;
    this.#isPicking = true;
    this.#editor.close();
    const next = await (await import("../picker/screen.ts")).pick(api, { here: sessionId });
    if (next !== undefined) {
      // Half an answer must not come back as a message.
      if (!this.#isAnswering) drafts.set(sessionId, text);
      return this.#end(() => resolve({ next }));
    }
    this.#isPicking = false;
    this.#editor = this.#newEditor();
    this.#restore(text);
    this.#draw();
  }

  #draw(notes: string[] = []): void {
    if (this.#isPicking) return;
    const { api, link, sessionId, key, reject } = this.#parts;
    const { view } = link;
    const session = view.sessions[sessionId];
    const isAtWork = session?.state === "busy" || session?.state === "waiting";
    const timeline = view.timelines[sessionId];
    const { lines, unfinished } = this.#transcript.advance(timeline?.items ?? [], isAtWork);
    // A request's card comes after the turn that led to it.
    const card = timeline ? this.#ask(view.requests.find((request) => request.sessionId === sessionId)) : [];
    const hint = this.#isAnswering ? this.#asked?.hint : this.#asked && "Send or clear this line to answer.";
    const above = [
      ...unfinished.slice(-MOST_ROWS).map(tail),
      ...othersOf(view, sessionId, key),
      ...statusOf(view, sessionId, hint),
    ];
    this.#editor.show(above, this.#isAnswering ? "answer> " : "> ", [...lines, ...notes, ...card]);

    const endedAt = session?.unread && timeline ? session.lastTurn?.endedAt : undefined;
    if (endedAt !== undefined && endedAt !== this.#readUpTo) void noteShown(api, sessionId, (this.#readUpTo = endedAt));
    if (view.status === "unauthorized" || view.status === "outdated")
      this.#end(() => reject(new CodeTapError("offline", "CodeTap no longer takes this client. Attach again.")));
    else if (view.status === "online" && (!session || session.state === "saved")) this.#agentEnded();
  }

  /** What comes next may be a terminal or the shell, so the line is also left on the screen. */
  #agentEnded(): void {
    const { sessionId, resolve } = this.#parts;
    const { text } = this.#editor;
    if (!this.#isAnswering) drafts.set(sessionId, text);
    this.#end(() => {
      if (text) note(`You had typed: ${plainText(text)}`);
      resolve({ hasEnded: true });
    });
  }

  /** Gives the lines to print if the request is another than before. */
  #ask(request: OpenRequest | undefined): string[] {
    const isNew = request?.id !== this.#asked?.request.id;
    const lines: string[] = [];
    if (isNew && this.#isAnswering && !this.#editor.isEmpty) {
      lines.push(style("dim", `That request has closed. You had typed: ${plainText(this.#editor.text)}`));
      this.#editor.setText("");
    }
    if (isNew) this.#asked = request && new Answering(request);
    if (isNew && this.#asked) lines.push(this.#asked.card);
    if (this.#editor.isEmpty) this.#isAnswering = this.#asked !== undefined;
    return lines;
  }

  async #enter(text: string): Promise<void> {
    const { api, sessionId } = this.#parts;
    const asked = this.#isAnswering ? this.#asked : undefined;
    if (text.trim() === "") return;
    const setting = asked ? undefined : settingCommand(text);
    if (setting) return this.#draw([style("dim", plainText(await runSetting(api, sessionId, setting)))]);
    // A request that needs no answer does not keep the user from writing.
    if (!asked || (asked.request.isOptional && !/^\d+$/.test(text.trim()))) return this.#send(text);
    const answer = asked.take(text);
    if (answer) await api.answer(asked.request.id, answer);
    else this.#draw([asked.card]);
  }

  async #send(text: string): Promise<void> {
    const message = this.#unsent?.text === text ? this.#unsent : { id: randomUUID(), text };
    this.#unsent = undefined;
    try {
      await this.#parts.api.send(this.#parts.sessionId, message);
    } catch (error) {
      this.#unsent = message;
      this.#editor.setText([text, this.#editor.text].filter(Boolean).join("\n"));
      throw error;
    }
  }

  async #stop(): Promise<void> {
    const { api, link, sessionId } = this.#parts;
    const session = link.view.sessions[sessionId];
    if (session?.state === "idle" && !session.limitWait) this.#draw([style("dim", "To leave, press Ctrl+\\.")]);
    else await api.interrupt(sessionId);
  }

  #attempt(action: () => Promise<void>): void {
    action().catch((error: unknown) => this.#draw([style("red", oneLine(messageOf(error), 500))]));
  }

  #end(settle: () => void): void {
    this.#parts.link.close();
    this.#editor.close();
    settle();
  }
}

function tail(line: string): string {
  const most = Math.floor((process.stdout.columns * MOST_ROWS) / 2);
  return line.length > most ? `…${line.slice(-most).toWellFormed()}` : line;
}
