import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { escapeMentions, squash } from "../../protocol/text.ts";
import type { AgentTerminal, MessageContent, OutgoingMessage, SendResult } from "../adapter.ts";
import { REDRAW_MS } from "./view.ts";
import type { ComposerView, ScreenReader } from "./view.ts";

/** How one agent's composer takes text. */
export interface Typing {
  /** Cuts a text into the pastes that arrive as the user's own words. */
  pieces(text: string): string[];
  /** The agent takes an Enter that follows a paste too closely as part of it. */
  pauseMs: number;
  /** Whether the agent may not know this command yet, and would take it as a prompt. */
  loadsLate?(name: string): boolean;
  /** What stands in the composer for a long paste. */
  pasteMark: RegExp;
  /** What the agent prints when it has no such command, and so sends nothing. */
  unknownCommand?: RegExp;
  /** The keys that send the text, by tmux's names, where the user can rebind Enter. Undefined if none does. */
  submitKeys?(): string[] | undefined;
  /** Whether the agent has refused a prompt since this time. It then puts that back, as if Enter had not gone in. */
  hasRefused?(since: number): boolean;
  /** Puts a draft aside until the message has gone, where the agent can. */
  stash?(terminal: AgentTerminal): Promise<void>;
}

type Typed = { text: string; pictures: string[] };

const DRAFT_IN_THE_WAY = "Waiting for the draft at the desk to be sent or cleared";
const NO_COMPOSER = "Waiting for the agent to show its composer";
const NO_SUBMIT_KEY = "The agent's key bindings have no key that sends a message. Bind one, and send this again.";
const PICTURE_MARK = /\[Image\s+#\d+\]\s*/g;
const LOADING_MS = 15_000;
const ECHO_MS = 10_000;
const ENTER_MS = 2000;
const COMPLAINT_MS = 400;

/** Guarded typing: text goes only into a recognised, empty composer, and Enter only once the text is seen there. */
export class Composer {
  readonly #terminal: AgentTerminal;
  readonly #reader: ScreenReader;
  readonly #typing: Typing;
  /** Text of ours that was pasted and never sent. */
  #abandoned: Typed | undefined;

  constructor(terminal: AgentTerminal, reader: ScreenReader, typing: Typing) {
    this.#terminal = terminal;
    this.#reader = reader;
    this.#typing = typing;
  }

  /**
   * An interrupt can put `lastPrompt` back in the composer; that is no draft of the user's.
   * `pictures` are for an agent that attaches a picture when its path is pasted alone.
   */
  async send(message: OutgoingMessage, lastPrompt: string | undefined, pictures: string[] = []): Promise<SendResult> {
    const text = message.as === "command" ? message.text : literal(message.text, message.fromUser);
    const typed = { text, pictures };
    const ours = this.#abandoned ?? (message.retry ? typed : undefined);
    const isLeftover = (draft: string): boolean =>
      (ours !== undefined && this.#isLeftOf(draft, ours)) ||
      (lastPrompt !== undefined && isRestored(draft, lastPrompt));
    const submitKeys = this.#typing.submitKeys ? this.#typing.submitKeys() : ["Enter"];
    if (!submitKeys) return { outcome: "refused", reason: NO_SUBMIT_KEY };
    const reason = await this.#makeRoom(isLeftover);
    if (reason) return { outcome: "blocked", reason };

    message.begin();
    this.#abandoned = typed;
    let unread = await this.#attach(pictures);
    // An agent that has only just started can leave a picture's path as text.
    if (unread && !(await this.#makeRoom((draft) => this.#isLeftOf(draft, typed))))
      unread = await this.#attach(pictures);
    if (unread) return { outcome: "refused", reason: `The agent did not take the picture "${basename(unread)}".` };
    const rest = message.as === "command" ? await this.#beginCommand(text) : text;
    // The final space keeps a closing `\` or `@na` from swallowing the Enter.
    for (const piece of this.#typing.pieces(`${rest.trimEnd()} `)) await this.#terminal.paste(piece);
    const holdsText = ({ problem, draft }: ComposerView): boolean =>
      !problem && draft !== "" && this.#shows(wordsOf(draft, pictures), text);
    if (!(await this.#until(holdsText, ECHO_MS))) return { outcome: "blocked", reason: NO_COMPOSER };
    await sleep(this.#typing.pauseMs);
    if (!(await this.#until(holdsText, REDRAW_MS))) return { outcome: "blocked", reason: NO_COMPOSER };

    const complaints = this.#complaints();
    message.commit();
    this.#abandoned = undefined;
    if (!(await this.#submit(submitKeys, holdsText)) || message.as === "text") return { outcome: "typed" };
    // Built-in commands have no receipt but leaving the composer.
    const refused =
      this.#typing.unknownCommand && (await this.#terminal.until(() => this.#complaints() > complaints, COMPLAINT_MS));
    if (!refused) return { outcome: "accepted" };
    const why = `The agent has no command ${text.trim().split(/\s/)[0]}. To send this as text, put a word before it.`;
    return { outcome: "refused", reason: why };
  }

  /** Whether the text still stands in the composer, because its Enter never came. */
  async stillHolds({ text, fromUser }: MessageContent, sentAt: number, pictures: string[] = []): Promise<boolean> {
    const typed = { text: literal(text, fromUser), pictures };
    const view = await this.#until(() => true, REDRAW_MS);
    return !!view?.draft && this.#isLeftOf(view.draft, typed) && !this.#typing.hasRefused?.(sentAt);
  }

  /** Runs one of the agent's own commands, for a change of settings. Resolves with the reason if it cannot. */
  async command(text: string): Promise<string | undefined> {
    const message = { id: "", text, as: "command", fromUser: true, retry: false, begin() {}, commit() {} } as const;
    const result = await this.send(message, undefined);
    return "reason" in result ? result.reason : undefined;
  }

  async #makeRoom(isLeftover: (draft: string) => boolean): Promise<string | undefined> {
    const view = await this.#until(() => true, REDRAW_MS);
    if (!view) return NO_COMPOSER;
    if (view.problem) return view.problem;
    if (view.keyToType) await this.#terminal.press(view.keyToType);
    if (view.keyToType && !(await this.#until(({ keyToType }) => !keyToType, 1000))) return NO_COMPOSER;
    if (!view.draft) return undefined;
    if (isLeftover(view.draft)) await this.#terminal.press("C-c");
    else if (this.#typing.stash) await this.#typing.stash(this.#terminal);
    else return DRAFT_IN_THE_WAY;
    return (await this.#until(({ draft }) => !draft, 1000)) ? undefined : DRAFT_IN_THE_WAY;
  }

  /** Types the name of a command that loads late, and waits until the agent suggests it. Resolves with the rest. */
  async #beginCommand(text: string): Promise<string> {
    const [start = "", name = ""] = /^\s*\/(\S+)/.exec(text) ?? [];
    if (!this.#typing.loadsLate?.(name)) return text;
    await this.#terminal.paste(start);
    await this.#terminal.until(
      ({ lines }) => lines.some((line) => line.trimStart().startsWith(`${name} `)),
      LOADING_MS,
    );
    return text.slice(start.length);
  }

  /** Resolves with the first picture that the agent does not take. */
  async #attach(pictures: string[]): Promise<string | undefined> {
    for (const [index, path] of pictures.entries()) {
      await this.#terminal.paste(path);
      if (!(await this.#until(({ draft }) => draft.match(PICTURE_MARK)?.length === index + 1, ECHO_MS))) return path;
    }
    return undefined;
  }

  /**
   * A list of suggestions can swallow the Enter. Enter is pressed again only while the text is still in the composer,
   * so it is never sent twice.
   */
  async #submit(keys: string[], holdsText: (view: ComposerView) => boolean): Promise<boolean> {
    const since = Date.now();
    for (let presses = 0; presses < 3; presses++) {
      await this.#terminal.press(...keys);
      let goneSince: number | undefined;
      const left = await this.#terminal.until((screen) => {
        if (this.#typing.hasRefused?.(since)) return true;
        const view = this.#reader.read(screen);
        goneSince = view.kind === "composer" && holdsText(view) ? undefined : (goneSince ?? performance.now());
        return goneSince !== undefined && performance.now() - goneSince > REDRAW_MS;
      }, ENTER_MS);
      if (left) return true;
    }
    return false;
  }

  /** A picture that the agent could not read may be left as its path. */
  #isLeftOf(draft: string, { text, pictures }: Typed): boolean {
    const words = wordsOf(draft, pictures);
    if (words === "" || pictures.some((path) => squash(path) === squash(words))) return true;
    return this.#isPartOf(words, text);
  }

  /** Our paste may have been cut short, or have scrolled. */
  #isPartOf(draft: string, text: string): boolean {
    if (draft.replace(this.#typing.pasteMark, "").trim() === "")
      return text.length > 500 || text.split("\n").length > 5;
    return draft.includes("\n") ? squash(text).includes(squash(draft)) : squash(text).startsWith(squash(draft));
  }

  #complaints(): number {
    return this.#terminal.screen.lines.filter((line) => this.#typing.unknownCommand?.test(line)).length;
  }

  /** A long text scrolls, so that only its end is in view; a wrapped one differs in whitespace. */
  #shows(draft: string, text: string): boolean {
    if (this.#typing.pasteMark.test(draft)) return true;
    // Terminals disagree about everything outside ASCII: widths, joiners, what they can draw at all.
    const [seen = "", whole = ""] = [draft, text].map((value) => value.normalize("NFD").replace(/[^!-~]/g, ""));
    if (draft === "") return text.trim() === "";
    return seen === whole || (draft.includes("\n") && whole.endsWith(seen));
  }

  #until(test: (view: ComposerView) => boolean, timeoutMs: number): Promise<ComposerView | undefined> {
    return this.#terminal.until((screen) => {
      const view = this.#reader.read(screen);
      return view.kind === "composer" && test(view) ? view : undefined;
    }, timeoutMs);
  }
}

function wordsOf(draft: string, pictures: string[]): string {
  return pictures.length > 0 ? draft.replace(PICTURE_MARK, "") : draft;
}

/**
 * Whether a draft is a prompt that the agent has put back. It must be the whole prompt, or as much of its end as fills
 * the composer, since anything else may be the user's work.
 */
export function isRestored(draft: string, prompt: string): boolean {
  const [seen = "", whole = ""] = [draft, prompt].map((text) => squash(text.replace(PICTURE_MARK, "")));
  return seen === whole || (draft.split("\n").length > 5 && whole.endsWith(seen));
}

/** Keeps a text from being taken as a command, a shell line or, unless it is the user's own, a file to attach. */
export function literal(text: string, fromUser: boolean): string {
  const body = fromUser ? text : escapeMentions(text);
  if (/^[\s\p{Cf}]*\/[^\s/]*(\s|$)/u.test(body)) return `\\${body.trimStart()}`;
  return /^[!?&#]/.test(body) ? ` ${body}` : body;
}
