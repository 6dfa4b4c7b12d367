import { Control } from "../../src/platform/tmux/control.ts";
import { Reaper } from "../../src/platform/tmux/reaper.ts";
import type { Tmux } from "../../test/support/tmux.ts";
import type { World } from "../../test/support/world.ts";
import { now } from "./measure.ts";

const PATIENCE_MS = 30_000;

/** Sits at the one session of a tmux server, and times what is typed and drawn there without starting a program. */
export class Pane {
  readonly #control: Control;
  #onOutput: (() => void) | undefined;

  static async open(world: World, tmux: Tmux): Promise<Pane> {
    const socket = (await tmux.run(["display-message", "-p", "#{socket_path}"])).trim();
    const pane = new Pane(world, socket);
    await pane.#control.connected();
    return pane;
  }

  private constructor(world: World, socket: string) {
    const program = { argv: ["tmux", "-S", socket, "-C", "attach-session"], cwd: "/", env: world.env };
    const output = (): void => this.#onOutput?.();
    this.#control = new Control(program, new Reaper(), { output, changed: () => undefined, lost: () => undefined });
  }

  /** Resolves with the time of the output that put this on the screen. Agents draw only the cells that change. */
  draws(text: RegExp): Promise<number> {
    return new Promise<number>((resolve, reject) => {
      setTimeout(() => reject(new Error(`The screen did not show ${text}`)), PATIENCE_MS).unref();
      this.#onOutput = () => {
        const at = now();
        this.#control.command("capture-pane", "-p").then((rows) => text.test(rows.join("\n")) && resolve(at), reject);
      };
    }).finally(() => (this.#onOutput = undefined));
  }

  async press(key: string): Promise<void> {
    await this.#control.command("send-keys", key);
  }

  async paste(text: string): Promise<void> {
    await this.#control.command("set-buffer", text);
    await this.#control.command("paste-buffer", "-p", "-d");
  }

  close(): void {
    this.#control.close();
  }
}
