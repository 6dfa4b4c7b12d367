import { setTimeout as sleep } from "node:timers/promises";
import type { RunOptions, Sandbox } from "./sandbox.ts";
import { Tmux } from "./tmux.ts";
import { waitFor, type WaitOptions } from "./wait.ts";

export type DeskOptions = Pick<RunOptions, "cwd" | "env"> & { columns?: number; rows?: number };

// The last screen of a program that has ended stays as it was.
const CONFIG = `set -g status off
set -g remain-on-exit on
set -gq remain-on-exit-format ""
set -s escape-time 0
`;
// Gemini CLI and Codex take an Enter that follows text more closely than this for part of a paste.
const TYPING_PAUSE_MS = 400;

/** The user's terminal: one program in a tmux server of its own. */
export class Desk {
  readonly tmux: Tmux;

  private constructor(tmux: Tmux) {
    this.tmux = tmux;
  }

  static async open(sandbox: Sandbox, socket: string, command: string[], options: DeskOptions = {}): Promise<Desk> {
    const { columns = 120, rows = 40, ...place } = options;
    const config = `${socket}.conf`;
    sandbox.writeFile(config, CONFIG);
    const tmux = new Tmux(sandbox, socket);
    // With `env` in front there are always several words, which tmux runs without a shell.
    await tmux.run(["-f", config, "new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "env", ...command], place);
    return new Desk(tmux);
  }

  /** The visible text, with wrapped lines joined. */
  async screen(): Promise<string> {
    return (await this.tmux.run(["capture-pane", "-p", "-J"])).replace(/ +$/gm, "").trimEnd();
  }

  /** Types the text as it is, with no Enter. */
  async type(text: string): Promise<void> {
    await this.tmux.run(["send-keys", "-l", "--", text]);
  }

  async paste(text: string): Promise<void> {
    await this.tmux.run(["load-buffer", "-"], { input: text });
    await this.tmux.run(["paste-buffer", "-p", "-r", "-d"]);
  }

  /** Presses keys by tmux's names, such as `Enter`, `Escape` and `C-c`. */
  async press(...keys: string[]): Promise<void> {
    await this.tmux.run(["send-keys", "--", ...keys]);
  }

  /** Enters one short line, sees it appear, and presses the key that sends. */
  async submit(line: string, key = "Enter"): Promise<void> {
    const shown = async (): Promise<number> => squeeze(await this.screen()).split(squeeze(line).slice(-12)).length;
    const before = await shown();
    // Typed this fast, a `?` would be lost: Gemini CLI still thinks its composer empty, and opens its help.
    await this.paste(line);
    await this.#until(`the desk to echo ${line}`, async () => (await shown()) > before);
    await sleep(TYPING_PAUSE_MS);
    await this.press(key);
  }

  /** One after the other, since two Escapes at once are one key. */
  async stopTurn(keys = ["Escape"]): Promise<void> {
    for (const [index, key] of keys.entries()) {
      if (index > 0) await this.waitFor(/again to interrupt/);
      await this.press(key);
    }
  }

  /** Takes the first choice of an approval. Claude Code ignores keys for a moment after it has drawn one. */
  async approve(): Promise<void> {
    const asking = /[❯›●] 1\. (Yes|Allow once)|Allow once +Allow always/;
    await this.waitFor(asking);
    await this.#until("the approval to close", async () => {
      await this.press("Enter");
      return waitFor("it", async () => !asking.test(await this.screen()), { timeoutMs: 1500 });
    });
  }

  /** Gives the screen, once it shows this. */
  waitFor(wanted: string | RegExp, options?: WaitOptions): Promise<string> {
    const check = async (): Promise<string | false> => {
      const screen = await this.screen();
      return (typeof wanted === "string" ? screen.includes(wanted) : screen.search(wanted) >= 0) && screen;
    };
    return this.#until(`the desk to show ${wanted}`, check, options);
  }

  /** Waits for the program to end, and gives its exit status; null when a signal ended it. */
  async exitCode(): Promise<number | null> {
    const end = await this.#until("the program at the desk to end", async () => {
      // tmux with utempter can miss a child's exit until it is signalled again.
      process.kill(Number(await this.tmux.run(["display-message", "-p", "#{pid}"])), "SIGCHLD");
      const state = await this.tmux.run(["display-message", "-p", "#{pane_dead_status}:#{pane_dead_signal}"]);
      return /\w/.test(state) && state;
    });
    return end.startsWith(":") ? null : Number.parseInt(end, 10);
  }

  /** Closes the terminal, which hangs up on its program. */
  close(): Promise<void> {
    return this.tmux.kill();
  }

  async #until(what: string, check: () => Promise<string | boolean>, options?: WaitOptions): Promise<string> {
    try {
      return String(await waitFor(what, check, options));
    } catch (error) {
      if (error instanceof Error) error.message += `. It shows:\n${await this.screen().catch(String)}`;
      throw error;
    }
  }
}

/** Drops the spaces and frames that a composer puts into a line it wraps. */
function squeeze(text: string): string {
  return text.replace(/[\s│]/g, "");
}
