import { onBeat } from "../../platform/async.ts";
import { isRunning, type ProcessId } from "../../platform/process-tree.ts";
import { isAlive } from "../../platform/processes.ts";
import type { Ending, Host } from "./host.ts";

const CHECK_EVERY_MS = 1000;
const QUIT: Ending = { code: 0, reason: "It ended at its own terminal." };

/** For agents that the user started. They are watched, and never stopped. */
export const byHandHost: Host = {
  async find({ stored: { process } }) {
    if (!process || !isRunning(process)) return QUIT;
    const watch = watchProcess(process, CHECK_EVERY_MS);
    return {
      pid: process.pid,
      ended: watch.gone.then(() => QUIT),
      stop: async () => watch.stop(),
      release: watch.stop,
    };
  },
  stop: async () => undefined,
};

/** Nothing tells us when a process ends that is not our child. */
export function watchProcess(process: ProcessId, everyMs: number): { gone: Promise<void>; stop: () => void } {
  if (!isRunning(process)) return { gone: Promise.resolve(), stop: () => undefined };
  let stop = (): void => undefined;
  const gone = new Promise<void>((resolve) => {
    stop = onBeat(everyMs, () => isAlive(process.pid) || resolve(stop()));
  });
  return { gone, stop };
}
