import type { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import { runCheck } from "../check-command.ts";
import { parseJson } from "../files.ts";
import type { Env } from "../home.ts";
import { findExecutable, runProgram, shellQuote } from "../programs.ts";

/** The Mac app does not put its command on PATH. */
const MAC_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function findTailscale(env: Env): string | undefined {
  return findExecutable("tailscale", env.PATH) ?? findExecutable(MAC_APP, undefined);
}

export interface Tailscale {
  run(...args: string[]): Promise<string>;
  read<T>(schema: z.ZodType<T>, ...args: string[]): Promise<T>;
  /** For a command that goes on until the signal is aborted, or until we are killed. It gives what that printed. */
  keep(signal: AbortSignal, ...args: string[]): Promise<string>;
}

export function openTailscale(env: Env): Tailscale {
  const binary = findTailscale(env);
  if (!binary)
    throw unavailable("Tailscale was not found. Install it from https://tailscale.com/download, and sign in.");
  // With no terminal, the Mac app's program would open its window.
  const asCommand = { ...env, TAILSCALE_BE_CLI: "1" };
  const keep = async (signal: AbortSignal, ...args: string[]): Promise<string> => {
    const command = `exec ${[binary, ...args].map(shellQuote).join(" ")}`;
    return (await runCheck(command, { cwd: "/", env: asCommand, timeoutMs: LONGEST_TIMER_MS, signal })).output;
  };
  const run = async (...args: string[]): Promise<string> => {
    const { code, stdout, stderr } = await runProgram({ argv: [binary, ...args], cwd: "/", env: asCommand });
    if (code === 0) return stdout;
    throw failure(args, stderr || stdout);
  };
  const read = async <T>(schema: z.ZodType<T>, ...args: string[]): Promise<T> => {
    const parsed = schema.safeParse(parseJson(await run(...args, "--json")));
    if (parsed.success) return parsed.data;
    const fix = "Set Serve up yourself, and give its address to `codetap --public-url`.";
    throw unavailable(`What \`tailscale ${args.join(" ")} --json\` printed is not understood. ${fix}`);
  };
  return { run, read, keep };
}

export function failure(args: string[], output: string): CodeTapError {
  const said = oneLine(output, 300) || "no answer";
  const fix = /access denied/i.test(said)
    ? "Let your user manage it, once: `sudo tailscale set --operator=$USER`."
    : "Check that Tailscale runs, and is version 1.52 or later.";
  return unavailable(`\`tailscale ${args.join(" ")}\` failed (${said}). ${fix}`);
}

export function unavailable(message: string): CodeTapError {
  return new CodeTapError("unavailable", message);
}
