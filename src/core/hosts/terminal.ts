import { poll } from "../../platform/async.ts";
import { endGroups, isRunning } from "../../platform/process-tree.ts";
import { Terminal } from "../../platform/tmux/terminal.ts";
import { paneCommand, type Tmux } from "../../platform/tmux/tmux.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Ending, Host } from "./host.ts";

const TAKE_OVER_MS = 10_000;
const GONE: Ending = { code: null, reason: "Its terminal is gone, as after a reboot or the end of tmux." };

/** Runs each agent in a tmux session that is named after its launch. */
export function terminalHost(tmux: Tmux): Host {
  let listing: Promise<string[]> | undefined;
  // All the launches of a recovery ask at once.
  const sessionNames = (): Promise<string[]> => (listing ??= tmux.sessionNames().finally(() => (listing = undefined)));
  return {
    async start({ stored, folder }, program, { placeholder }) {
      await tmux.createSession(stored.id, paneCommand(folder, program, placeholder));
      return undefined;
    },

    async beforeRecovery() {
      await Promise.all([sessionNames(), tmux.dropControlClients()]);
    },

    async find({ stored, folder }, { isNew, changed }) {
      if (!isNew && !(await sessionNames()).includes(stored.id)) return GONE;
      let ending: Ending | undefined;
      let tell = (_: Ending): void => undefined;
      const ended = new Promise<Ending>((resolve) => (tell = resolve));
      const terminal = await Terminal.open(tmux, stored.id, folder, {
        changed,
        ended: (death) => tell((ending = death ?? GONE)),
      });
      if (!(await poll(async () => ending ?? terminal.look().catch(() => ending), TAKE_OVER_MS, 100)) && !isNew) {
        terminal.release();
        throw new CodeTapError("unavailable", "The agent still runs, but tmux does not let CodeTap see it. Try again.");
      }
      const { pid } = terminal;
      if (!ending && pid !== undefined)
        return { pid, terminal, ended, stop: () => terminal.kill(), release: () => terminal.release() };
      await terminal.kill();
      return ending ?? GONE;
    },

    async stop({ stored: { id, process } }) {
      const leaders = process && isRunning(process) ? [process.pid] : [];
      await tmux.killSession(id);
      await endGroups(leaders);
    },
  };
}
