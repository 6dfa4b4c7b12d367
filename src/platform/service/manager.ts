import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Env } from "../home.ts";
import { findExecutable, runProgram } from "../programs.ts";
import type { Finished } from "../programs.ts";

/** One home's daemon, as a service of systemd or launchd. */
export interface Service {
  manager: "systemd" | "launchd";
  /** The manager's command. */
  command: string;
  /** The unit or property list. The service is installed if it is there. */
  file: string;
  /** The file's text. It runs `script`, starts it again only after a failure, and never ends what that has started. */
  definition(script: string): string;
  /** Makes the manager read the file, and start it at each login. */
  register(): Promise<unknown>;
  /** Call this before the file is removed. */
  unregister(): Promise<unknown>;
  start(): Promise<unknown>;
  /** Returns when its process is gone, and no restart is to come. */
  stop(): Promise<unknown>;
  /** Undefined unless it runs. */
  pid(): Promise<number | undefined>;
  /** Tries to keep the service running after a logout. If that changed a setting, it gives a sentence for the user. */
  outlastLogout(): Promise<string | undefined>;
  /** A warning about when it runs. */
  caveat(): Promise<string | undefined>;
}

export interface Control {
  attempt(...args: string[]): Promise<Finished>;
  run(...args: string[]): Promise<string>;
}

/** `fix` is for a manager that refuses. */
export function control(name: string, first: string[], env: Env, fix: string): Control {
  const attempt = (...args: string[]): Promise<Finished> => {
    const binary = findExecutable(name, env.PATH);
    if (!binary) return Promise.resolve({ code: null, stdout: "", stderr: "it is not on PATH" });
    return runProgram({ argv: [binary, ...first, ...args], cwd: "/", env }, { timeoutMs: 60_000 });
  };
  return {
    attempt,
    async run(...args) {
      const { code, stdout, stderr } = await attempt(...args);
      if (code === 0) return stdout;
      const cause = oneLine(stderr, 300) || "no answer";
      throw new CodeTapError("unavailable", `\`${[name, ...first, args[0]].join(" ")}\` failed (${cause}). ${fix}`);
    },
  };
}
