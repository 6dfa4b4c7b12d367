import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { readText } from "../../platform/files.ts";
import { endLeftovers, endTree, identify, isRunning } from "../../platform/process-tree.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { tokenPath } from "../sessions/launch-files.ts";
import { watchProcess } from "./by-hand.ts";
import type { Ending, Host, Place } from "./host.ts";

const CHECK_EVERY_MS = 50;
const LAST_WORDS = 400;
const GONE: Ending = { code: null, reason: "Its process is gone, as after a reboot." };

export function outputPaths(folder: string): { stdout: string; stderr: string } {
  return { stdout: join(folder, "stdout"), stderr: join(folder, "stderr") };
}

/** Runs an agent with no terminal. It writes to files, not to pipes, so that it outlives the daemon. */
export function processHost(): Host {
  /** The exit status of each launch that this daemon started. Only a parent learns how a process ended. */
  const children = new Map<string, Promise<number | null>>();
  const stop = async ({ stored: { process, headless }, folder }: Place): Promise<void> => {
    if (process && isRunning(process)) await endTree(process, tokenPath(folder));
    // A session that has died has nobody else to end what it started.
    else if (process && !headless) await endLeftovers(tokenPath(folder));
  };
  return {
    async start({ stored, folder }, { argv, cwd, env }, { input = "" }) {
      const [file = "", ...args] = argv;
      const { stdout, stderr } = outputPaths(folder);
      const stdin = join(folder, "prompt");
      fs.writeFileSync(stdin, input, { mode: 0o600 });
      const stdio = [fs.openSync(stdin, "r"), fs.openSync(stdout, "a", 0o600), fs.openSync(stderr, "a", 0o600)];
      try {
        const child = spawn(file, args, { cwd, env: { ...env, PWD: cwd }, stdio, detached: true });
        const exited = new Promise<number | null>((resolve) => child.on("exit", resolve));
        await once(child, "spawn");
        children.set(stored.id, exited);
        child.unref();
        return identify(child.pid ?? 0);
      } catch (error) {
        throw new CodeTapError(
          "agent_failed",
          `${file} could not be started (${messageOf(error)}). Run \`codetap doctor\`.`,
        );
      } finally {
        for (const descriptor of stdio) fs.closeSync(descriptor);
      }
    },

    /** A process that has ended is found too, since its output must still be read. */
    async find(place) {
      const { id, process, headless } = place.stored;
      if (!process) return { code: null, reason: "CodeTap stopped as it was starting." };
      const child = children.get(id);
      children.delete(id);
      const watch = child ? undefined : watchProcess(process, CHECK_EVERY_MS);
      const hadEnded = !isRunning(process);
      const ended = Promise.resolve(child ?? watch?.gone.then(() => null)).then((code = null): Ending => {
        if (hadEnded && !child && !headless) return GONE;
        const lastWords = readText(outputPaths(place.folder).stderr)?.slice(-LAST_WORDS);
        return { code, lastWords, reason: code === 0 ? "It ended by itself." : undefined };
      });
      return {
        pid: process.pid,
        hadEnded,
        ended,
        stop: () => stop(place),
        release: () => watch?.stop(),
      };
    },

    stop,
  };
}
