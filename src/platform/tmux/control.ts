import { spawn } from "node:child_process";
import type { ChildProcessByStdio } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Program } from "../programs.ts";
import type { Reaper } from "./reaper.ts";

export interface ControlListener {
  output(paneId: string, bytes: Buffer): void;
  /** Any other notification: a window, the layout or the clients changed. */
  changed(): void;
  /** The connection ended, and not because `close` was called. */
  lost(): void;
}

interface Pending {
  resolve(lines: string[]): void;
  reject(error: Error): void;
}

/** One `tmux -C` connection: commands and their replies, and notifications in between. */
export class Control {
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #listener: ControlListener;
  readonly #pending: Pending[] = [];
  #rest: Buffer = Buffer.alloc(0);
  #block: { guard: string; lines: string[] } | undefined;
  #open = true;

  constructor({ argv: [file = "", ...args], cwd, env }: Program, reaper: Reaper, listener: ControlListener) {
    this.#listener = listener;
    // The client is detached, so that Ctrl+C on a foreground daemon does not look like the end of every session.
    this.#child = spawn(file, args, { cwd, env, stdio: ["pipe", "pipe", "ignore"], detached: true });
    if (this.#child.pid) this.#child.once("exit", reaper.watch(this.#child.pid));
    this.#child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    this.#child.stdin.on("error", () => undefined);
    const lose = (): void => {
      if (!this.#open) return;
      this.close();
      listener.lost();
    };
    this.#child.on("error", lose).on("close", lose);
  }

  get hasExited(): boolean {
    return this.#child.exitCode !== null || this.#child.signalCode !== null;
  }

  /** Resolves once tmux has answered, or the connection has failed. */
  async connected(): Promise<void> {
    await this.command("display-message", "-p", "").catch(() => undefined);
  }

  command(...words: string[]): Promise<string[]> {
    if (!this.#open) return Promise.reject(gone());
    return new Promise((resolve, reject) => {
      this.#pending.push({ resolve, reject });
      this.#child.stdin.write(`${words.map(quoteWord).join(" ")}\n`);
    });
  }

  close(): void {
    this.#open = false;
    // After a gentler signal, the client would first wait to write all its pending output.
    this.#child.kill("SIGKILL");
    this.#child.stdin.destroy();
    this.#child.stdout.destroy();
    for (const pending of this.#pending.splice(0)) pending.reject(gone());
  }

  #read(chunk: Buffer): void {
    let bytes = this.#rest.length > 0 ? Buffer.concat([this.#rest, chunk]) : chunk;
    for (let end = bytes.indexOf(10); end >= 0 && this.#open; end = bytes.indexOf(10)) {
      this.#line(bytes.subarray(0, end));
      bytes = bytes.subarray(end + 1);
    }
    this.#rest = this.#open ? bytes : Buffer.alloc(0);
  }

  #line(bytes: Buffer): void {
    if (this.#block) return this.#replyLine(this.#block, bytes.toString());
    // Latin-1 keeps the bytes as they are: tmux may cut output in the middle of a character.
    const line = bytes.toString("latin1");
    const [, paneId, data] = /^%output (%\d+) (.*)$/s.exec(line) ?? [];
    if (paneId && data) this.#listener.output(paneId, unescapeOutput(data));
    else if (line.startsWith("%begin ")) this.#block = { guard: line.slice("%begin ".length), lines: [] };
    else this.#listener.changed();
  }

  #replyLine(block: { guard: string; lines: string[] }, line: string): void {
    // The whole guard must match, or a screen that shows "%end" would cut its own capture short.
    const failed = line === `%error ${block.guard}`;
    if (!failed && line !== `%end ${block.guard}`) return void block.lines.push(line);
    this.#block = undefined;
    // A guard that ends in 0 answers a command that was not ours, such as the attach itself.
    const pending = block.guard.endsWith(" 1") ? this.#pending.shift() : undefined;
    if (failed) pending?.reject(new Error(`tmux: ${block.lines.join(" ")}`));
    else pending?.resolve(block.lines);
  }
}

/** Octal escapes leave nothing for tmux's parser to expand or split on. */
function quoteWord(word: string): string {
  const bytes = Buffer.from(word).toString("latin1");
  return `"${bytes.replace(/[^\w -]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
}

function unescapeOutput(data: string): Buffer {
  const text = data.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return Buffer.from(text, "latin1");
}

function gone(): CodeTapError {
  return new CodeTapError("not_live", "The agent has ended. Resume the session to go on.");
}
