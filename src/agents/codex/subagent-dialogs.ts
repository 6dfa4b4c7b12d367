import { Alarm } from "../../platform/async.ts";
import type { Screen } from "../../platform/tmux/screen.ts";
import type { ToolCall } from "../../protocol/item.ts";
import { squash } from "../../protocol/text.ts";
import type { AgentTerminal } from "../adapter.ts";
import { codexScreen } from "./screen.ts";

/** Long enough for the UI to close a dialog that was answered at the desk. */
const PATIENCE_MS = 700;

/** Codex's UI closes an approval that was answered elsewhere, unless it is a subagent's. This closes those. */
export class SubagentDialogs {
  readonly #terminal: AgentTerminal;
  readonly #answered: () => ToolCall[] | undefined;
  readonly #alarm = new Alarm(() => void this.#dismiss().catch(() => undefined));

  /** `answered` gives the approvals that we answered, and nothing while any request is pending. */
  constructor(terminal: AgentTerminal, answered: () => ToolCall[] | undefined) {
    this.#terminal = terminal;
    this.#answered = answered;
  }

  /** Call on every look. */
  watch(): void {
    if (this.#staleOn(this.#terminal.screen) < 0) this.#alarm.clear();
    else if (!this.#alarm.isSet) this.#alarm.set(PATIENCE_MS);
  }

  release(): void {
    this.#alarm.stop();
  }

  async #dismiss(): Promise<void> {
    const at = this.#staleOn(await this.#terminal.look());
    if (at < 0) return;
    this.#answered()?.splice(at, 1);
    await this.#terminal.press("Escape");
  }

  #staleOn(screen: Screen): number {
    const view = codexScreen.read(screen);
    if (view.kind !== "dialog" || !view.lines.some((line) => /^\s*Thread: /.test(line))) return -1;
    const text = squash(view.lines.join(""));
    const isShown = ({ category, summary }: ToolCall): boolean => {
      const words = squash(category === "shell" ? summary : (summary.split("/").at(-1) ?? "")).slice(0, 40);
      return words !== "" && text.includes(words);
    };
    return this.#answered()?.findIndex(isShown) ?? -1;
  }
}
