// Running the CLI as a script would.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { listFolder } from "../../src/platform/files.ts";
import { shellQuote } from "../../src/platform/programs.ts";
import type { Session } from "../../src/protocol/session.ts";
import { Chat } from "./chat.ts";
import { processesOf } from "./processes.ts";
import type { RunOptions } from "./sandbox.ts";
import { waitFor, type World } from "./world.ts";

/** A world, or a rig that serves. */
type Shell = Pick<World, "cli">;

/** Makes `codetap` a command of the world, as a global install would. */
export function putOnPath({ sandbox, env, codetap }: World): void {
  sandbox.writeFile(join(env.PATH!, "codetap"), `#!/bin/sh\nexec ${codetap.map(shellQuote).join(" ")} "$@"\n`, 0o755);
}

/** The stdout of a command that must succeed. */
export async function printed(world: Shell, args: string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await world.cli(args, options);
  if (code !== 0) throw new Error(`codetap ${args.join(" ")} exited with ${code}\n${stderr}`);
  return stdout;
}

export async function json<T>(world: Shell, args: string[], options?: RunOptions): Promise<T> {
  return JSON.parse(await printed(world, ["--json", ...args], options)) as T;
}

/** The stderr of a command that must end with this status, and print nothing else. */
export async function refusal(world: Shell, status: 1 | 2, args: string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await world.cli(args, options);
  expect({ code, stdout }, stderr).toEqual({ code: status, stdout: "" });
  expect(stderr).toMatch(/^codetap: /m);
  expect(stderr).not.toMatch(/^\s+at .*:\d+/m);
  return stderr;
}

/** `codetap new ARGS`, in a new project unless one is given. */
export async function newChat(world: World, args: string[] = [], options: RunOptions = {}): Promise<Chat> {
  const cwd = options.cwd ?? (await world.project());
  return new Chat(world, (await json<Session>(world, ["new", ...args], { ...options, cwd })).sessionId, cwd);
}

export async function closeAll(world: World): Promise<void> {
  await Promise.all((await world.api.activeSessions()).map(({ sessionId }) => world.api.close(sessionId)));
}

export async function expectNoAgent(world: World): Promise<void> {
  expect(await world.api.activeSessions()).toEqual([]);
  expect(listFolder(world.paths.launches)).toEqual([]);
  expect(await world.tmux.screens()).toEqual([]);
}

/** Neither the daemon, nor its tmux, nor an agent. */
export async function expectNothingRunning(world: World): Promise<void> {
  expect(existsSync(world.paths.socket)).toBe(false);
  await waitFor("every process to end", () => processesOf(world.home).length === 0);
}
