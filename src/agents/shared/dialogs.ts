import { setTimeout as sleep } from "node:timers/promises";
import { Alarm } from "../../platform/async.ts";
import { randomHex } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine, squash } from "../../protocol/text.ts";
import type { AgentRequest, AgentTerminal } from "../adapter.ts";
import { pick } from "./menu.ts";
import { reflow } from "./reflow.ts";
import { alreadyAnswered, CLOSE } from "./requests.ts";
import type { DialogView, ScreenReader, View } from "./view.ts";

/** How long a screen must lack a composer before it counts: agents draw in steps, and start up blank. */
const SETTLE_MS = { menu: 200, unknown: 1500, blank: 20_000 };
/** Agents ignore keys for a moment after a dialog opens, since those may be meant for the screen before it. */
const DEAF_MS = 600;
const CLOSE_MS = 2000;
const NONE = { identity: "", key: "", since: 0 };
const UNKNOWN_TITLE = "The agent is waiting at a screen that CodeTap does not know";

/** Turns whatever stands in the composer's place into a `dialog` request. */
export class Dialogs {
  readonly #terminal: AgentTerminal;
  readonly #reader: ScreenReader;
  readonly #alarm: Alarm;
  #seen: { kind: string; since: number } | undefined;
  #current = NONE;

  /** `refresh` is called when a screen has lasted long enough to count. */
  constructor(terminal: AgentTerminal, reader: ScreenReader, refresh: () => void) {
    this.#terminal = terminal;
    this.#reader = reader;
    this.#alarm = new Alarm(refresh);
  }

  /** Call on every look. `view` is undefined while a better source explains the screen. */
  track(view: View | undefined, patienceMs = 0): AgentRequest[] {
    if (!view || view.kind === "composer") {
      this.#seen = undefined;
      this.#current = NONE;
      this.#alarm.clear();
      return [];
    }
    if (this.#seen?.kind !== view.kind) this.#seen = { kind: view.kind, since: performance.now() };
    const settle = view.kind === "blank" ? "blank" : view.menu.length > 0 || view.secret ? "menu" : "unknown";
    const left = this.#seen.since + Math.max(SETTLE_MS[settle], patienceMs) - performance.now();
    if (left <= 0) return [this.#request(view.kind === "dialog" ? view : { kind: "dialog", lines: [], menu: [] })];
    this.#alarm.set(left + 1);
    return [];
  }

  /** Chooses an option of this very dialog, and waits for the dialog to go. */
  async choose(view: DialogView, wanted: (label: string) => boolean): Promise<void> {
    await sleep(Math.max(0, this.#current.since + DEAF_MS - performance.now()));
    const isSame = (other: View): boolean => other.kind === "dialog" && identityOf(other) === identityOf(view);
    if (!(await pick({ terminal: this.#terminal, reader: this.#reader, isSame }, wanted))) throw alreadyAnswered();
    if (!(await this.#goes(isSame, 5000))) throw notTaken();
  }

  /** Leaves this very dialog as Escape does. One that ignores that key is left by its own "No". */
  async close(view: DialogView): Promise<void> {
    await sleep(Math.max(0, this.#current.since + DEAF_MS - performance.now()));
    const isSame = (other: View): boolean => other.kind === "dialog" && identityOf(other) === identityOf(view);
    const before = this.#reader.read(await this.#terminal.look());
    // At the composer, Escape would stop a turn.
    if (!isSame(before)) throw alreadyAnswered();
    await this.#terminal.press("Escape");
    // Escape may only go back by one page, and pages with no menu all have one identity.
    const isUnchanged = (other: View): boolean =>
      isSame(other) && (view.menu.length > 0 || JSON.stringify(other) === JSON.stringify(before));
    if (await this.#goes(isUnchanged, CLOSE_MS)) return;
    const refusal = view.menu.find(({ label }) => /^(No|Cancel)$/.test(label));
    if (refusal) return this.choose(view, (label) => label === refusal.label);
    const fix = view.menu.length > 0 ? "Choose one of its options" : "Answer it in the agent's terminal";
    throw new CodeTapError("conflict", `The agent does not let this screen be closed. ${fix}.`);
  }

  release(): void {
    this.#alarm.stop();
  }

  async #goes(isThere: (view: View) => boolean, timeoutMs: number): Promise<boolean> {
    const isGone = await this.#terminal
      .until((screen) => !isThere(this.#reader.read(screen)), timeoutMs)
      .catch((error: unknown) => {
        // An answer such as "No, exit" ends the agent.
        if (error instanceof CodeTapError && error.code === "not_live") return true;
        throw error;
      });
    return isGone === true;
  }

  #request(view: DialogView): AgentRequest {
    const identity = identityOf(view);
    if (identity !== this.#current.identity) this.#current = { identity, key: randomHex(8), since: performance.now() };
    const body = reflow(view.lines.slice(0, view.menu[0]?.row), this.#terminal.screen);
    const title = view.title ?? (view.menu.length > 0 ? headingOf(body) : UNKNOWN_TITLE);
    return {
      key: this.#current.key,
      kind: "dialog",
      title,
      text: view.secret ?? (body.startsWith(title) ? body.slice(title.length).trim() : body),
      secret: view.secret !== undefined,
      options: [
        ...view.menu.map(({ label }, index) => ({ id: String(index + 1), label })),
        // A blank screen has nothing to close.
        ...(view.lines.length > 0 ? [CLOSE] : []),
      ],
      answer: ({ option }) =>
        option === CLOSE.id
          ? this.close(view)
          : this.choose(view, (label) => label === view.menu[Number(option) - 1]?.label),
    };
  }
}

export function notTaken(): CodeTapError {
  return new CodeTapError("agent_failed", "The agent did not take the answer. Try again, or answer in its terminal.");
}

/**
 * A dialog keeps its identity while only its selection moves. A screen with no menu takes no answer, so its text may
 * change freely.
 */
function identityOf(view: DialogView): string {
  if (view.menu.length === 0) return `none:${view.title ?? ""}`;
  const lines = view.lines.slice(0, (view.menu.at(-1)?.row ?? 0) + 1);
  return squash(lines.join("").replace(/[❯›●>↑↓─╌▔]/g, ""));
}

function headingOf(body: string): string {
  return oneLine(/[^\n.]*\w\?/.exec(body)?.[0] ?? body.split("\n")[0] ?? "", 100) || "Choose an option";
}
