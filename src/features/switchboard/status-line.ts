import { join } from "node:path";
import type { CoreApi } from "../../core/api.ts";
import { Alarm, Serial } from "../../platform/async.ts";
import { writeIfChanged } from "../../platform/files.ts";
import { findNodeInShell } from "../../platform/node.ts";
import { shellQuote } from "../../platform/programs.ts";
import { OPTIONS, PICKER_SCRIPT } from "../../platform/tmux/tmux-config.ts";
import type { Tmux } from "../../platform/tmux/tmux.ts";
import { needsYou } from "../../protocol/news.ts";

/** One step of an agent comes as several changes. */
const SETTLE_MS = 50;

interface Surroundings {
  tmux: Tmux;
  /** The file that runs `codetap`. */
  cli: string;
  /** A launch's id is the name of its tmux session. */
  launches(): { id: string; sessionId: string }[];
}

/** Tells tmux which sessions need the user, whenever that changes, and gives its key the picker to open. */
export class StatusLine {
  readonly #core: CoreApi;
  readonly #around: Surroundings;
  readonly #updates = new Serial();
  readonly #soon = new Alarm(() => void this.#updates.run(() => this.#tell()));
  #told: string | undefined;
  #unsubscribe = (): void => undefined;

  constructor(core: CoreApi, around: Surroundings) {
    this.#core = core;
    this.#around = around;
  }

  /** Call before the agents are taken over: from then on tmux shows its count, which must not be the last daemon's. */
  async start(): Promise<void> {
    await Promise.all([this.#around.tmux.reloadConfig(), this.#tell()]);
    this.#unsubscribe = this.#core.hub.subscribe(({ type }) => {
      if (/^(session|request)/.test(type) && !this.#soon.isSet) this.#soon.set(SETTLE_MS);
    });
  }

  /** tmux's own environment names neither our home nor Node. */
  writeScript(): void {
    const { home, log } = this.#core;
    const picker = `CODETAP_HOME=${shellQuote(home.root)} exec "$node" ${shellQuote(this.#around.cli)} --popup "$@"`;
    try {
      writeIfChanged(join(home.run, PICKER_SCRIPT), `${findNodeInShell()}\n${picker}\n`);
    } catch (error) {
      log.warn({ err: error }, "Could not write the picker's script");
    }
  }

  async stop(): Promise<void> {
    this.#unsubscribe();
    this.#soon.stop();
    await this.#updates.run(() => undefined);
  }

  async #tell(): Promise<void> {
    const { sessions, requests } = this.#core.catalog.snapshot();
    const waiting = new Set(sessions.filter((one) => needsYou(one, requests)).map(({ sessionId }) => sessionId));
    const launches = this.#around.launches();
    const options = {
      [OPTIONS.waiting]: String(waiting.size),
      [OPTIONS.waitingIn]: launches.flatMap(({ id, sessionId }) => (waiting.has(sessionId) ? id : [])).join(" "),
      // The slash keeps tmux from taking a final semicolon for the end of a command.
      [OPTIONS.folder]: `${this.#core.home.run}/`,
    };
    // An agent that has just come up may be on a new server, which knows nothing yet.
    const news = JSON.stringify([options, sessions.flatMap(({ hasTerminal, pid }) => (hasTerminal ? pid : []))]);
    if (news === this.#told) return;
    this.#told = news;
    const isTaken = await this.#around.tmux.setOptions(options).catch(() => false);
    if (!isTaken && sessions.some(({ hasTerminal }) => hasTerminal)) this.#told = undefined;
  }
}
