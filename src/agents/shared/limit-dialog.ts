import { Alarm } from "../../platform/async.ts";
import type { AgentTerminal } from "../adapter.ts";
import type { Dialogs } from "./dialogs.ts";
import type { DialogView } from "./view.ts";

/** How long the menu stays open for someone at the desk, who may want another option, such as another model. */
const DESK_MS = 20_000;
/** The option to choose. It must never be one that spends money or changes the model. */
const STOP = /^Stop\b/;

/** Leaves the menu that an agent opens at a plan's limit, so that its turn ends. CodeTap then asks in its place. */
export class LimitDialog {
  readonly #terminal: AgentTerminal;
  readonly #dialogs: Dialogs;
  readonly #refresh: () => void;
  readonly #desk: Alarm;
  #current: { key: string; state: "seen" | "leaving" | "stuck" } | undefined;

  constructor(terminal: AgentTerminal, dialogs: Dialogs, refresh: () => void) {
    this.#terminal = terminal;
    this.#dialogs = dialogs;
    this.#refresh = refresh;
    this.#desk = new Alarm(refresh);
  }

  /** Call on every look at such a menu, with the key of its request. False if it must be a request after all. */
  leave(view: DialogView, key: string): boolean {
    if (!view.menu.some(({ label }) => STOP.test(label))) return false;
    if (this.#current?.key !== key) {
      this.#current = { key, state: "seen" };
      this.#desk.set(DESK_MS);
    }
    const current = this.#current;
    if (current.state === "seen" && !(this.#terminal.attached && this.#desk.isSet)) {
      current.state = "leaving";
      this.#dialogs
        .choose(view, (label) => STOP.test(label))
        .catch(() => {
          current.state = "stuck";
          this.#refresh();
        });
    }
    return current.state !== "stuck";
  }

  release(): void {
    this.#desk.stop();
  }
}
