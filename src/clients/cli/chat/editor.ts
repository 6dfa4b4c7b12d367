import { createInterface, type Interface, type Key } from "node:readline";
import { PICKER_KEYS } from "../../../platform/tmux/tmux-config.ts";

export interface Keys {
  enter(text: string): void;
  /** Ctrl+C on an empty line. */
  stop(): void;
  leave(): void;
  pick(): void;
  edited(): void;
}

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

/** A line to type in that stays at the bottom, under a few lines that change, while others are printed above. */
export class Editor {
  readonly #lines: Interface;
  readonly #keys: Keys;
  /** The whole lines of a paste. They go with the one that is being typed. */
  #pasted: string[] = [];
  #isPasting = false;
  #isClosed = false;
  #rowsAtEnter = 0;
  #shown = { above: [] as string[], mark: "" };

  constructor(keys: Keys) {
    this.#keys = keys;
    this.#lines = createInterface({ input: process.stdin, output: process.stdout, prompt: "" });
    process.stdin.prependListener("keypress", this.#pressed);
    process.stdin.on("keypress", this.#edited);
    process.stdout.write(BRACKETED_PASTE.on);
    this.#lines.on("line", (line) => this.#entered(line));
    this.#lines.on("SIGINT", () => (this.isEmpty ? keys.stop() : this.setText("")));
    this.#lines.on("close", () => this.#isClosed || keys.leave());
  }

  get isEmpty(): boolean {
    return this.#lines.line === "" && this.#pasted.length === 0;
  }

  get text(): string {
    return [...this.#pasted, this.#lines.line].join("\n");
  }

  setText(text: string): void {
    this.#pasted = text.split("\n");
    this.#lines.write(null, { ctrl: true, name: "e" });
    this.#lines.write(null, { ctrl: true, name: "u" });
    this.#lines.write(this.#pasted.pop() ?? "");
    this.show(this.#shown.above, this.#shown.mark);
  }

  /** `above` stands over the line until the next call. `lines` are printed for good. */
  show(above: string[], mark: string, lines: string[] = []): void {
    if (this.#isClosed) return;
    const { rows } = this.#lines.getCursorPos();
    // readline goes back up by as many rows as it last drew, so that many are left empty for it.
    if (lines.length > 0) process.stdout.write(`${erase(rows)}${lines.join("\n")}\n${"\n".repeat(rows)}`);
    const pasted = this.#pasted.length > 0 ? [`(${this.#pasted.length} pasted lines come first)`] : [];
    this.#shown = { above, mark };
    this.#lines.setPrompt([...above, ...pasted, mark].join("\n"));
    this.#lines.prompt(true);
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    process.stdout.write(erase(this.#lines.getCursorPos().rows) + BRACKETED_PASTE.off);
    process.stdin.off("keypress", this.#pressed).off("keypress", this.#edited);
    this.#lines.close();
  }

  #entered(line: string): void {
    // The chat prints a message once it has arrived, so what readline leaves of it goes.
    process.stdout.write(erase(this.#rowsAtEnter));
    this.#pasted.push(line);
    if (this.#isPasting) return this.show(this.#shown.above, this.#shown.mark);
    this.#keys.enter(this.#pasted.splice(0).join("\n"));
  }

  readonly #pressed = (_text: string | undefined, { name, sequence }: Key): void => {
    if (name === "paste-start" || name === "paste-end") this.#isPasting = name === "paste-start";
    if (sequence === "\x1c") this.#keys.leave();
    if (!this.#isPasting && PICKER_KEYS.some((key) => key.sequence === sequence)) this.#keys.pick();
    if (name !== "return" && name !== "enter") return;
    this.#lines.write(null, { ctrl: true, name: "e" });
    this.#rowsAtEnter = this.#lines.getCursorPos().rows + 1;
  };

  readonly #edited = (): void => {
    if (!this.#isPasting) this.#keys.edited();
  };
}

function erase(rowsUp: number): string {
  return `\r${rowsUp > 0 ? `\x1b[${rowsUp}A` : ""}\x1b[J`;
}
