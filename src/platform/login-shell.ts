import { userInfo } from "node:os";
import { oneLine, plainText } from "../protocol/text.ts";
import type { Env } from "./home.ts";
import { runProgram } from "./programs.ts";
import type { Finished } from "./programs.ts";
import { type ProfileSources, traceProfile } from "./shell-trace.ts";

export interface Profile {
  /** What a new terminal would have. Empty if no way of asking worked. */
  env: Env;
  /** Why some or all of the variables are missing, and the fix. */
  problem?: string;
  /** The files that it came from, if they were asked for and the shell can tell. */
  sources?: ProfileSources;
}

const MARK = "==codetap-env==";
/** Every shell, also fish and nushell, can run this line. */
const PRINT = `/bin/sh -c 'printf ${MARK}; /usr/bin/env -0; printf ${MARK}'`;
const TIME_LIMIT_S = 10;
/** What a terminal has before its shell starts. */
const GIVEN = /^(HOME|USER|LOGNAME|SHELL|LANG|PATH|ZDOTDIR|XDG_CONFIG_HOME|TMPDIR|TMUX_TMPDIR|SSH_AUTH_SOCK)$/;
/** A profile that hands over to tmux does not do so inside one. This names no server, so no command reaches ours. */
export const IN_SOME_TMUX = { TERM_PROGRAM: "tmux", TMUX: "/dev/null,0,0" };
/** The same for screen and zellij. In bash, `exec` is also turned off. */
const IN_A_MULTIPLEXER = {
  ...IN_SOME_TMUX,
  TERM: "screen",
  STY: "0.codetap",
  ZELLIJ: "0",
  "BASH_FUNC_exec%%": "() { :; }",
};

/** cron names /bin/sh whatever the user's shell is, and that one does not read the user's profile. */
export function usersShell({ SHELL, TERM }: Partial<Env>): string | undefined {
  if (SHELL !== "/bin/sh" || TERM !== undefined) return SHELL;
  try {
    const { shell } = userInfo();
    return shell && !/nologin$|false$/.test(shell) ? shell : SHELL;
  } catch {
    // A container may run under a user id that has no entry.
    return SHELL;
  }
}

/** Asks the user's shell what a new terminal in `cwd` would have: where version managers put agents, and their keys. */
export async function readProfile(base: Env, cwd: string, { withSources = false } = {}): Promise<Profile> {
  const shell = base.SHELL || "/bin/sh";
  const given = Object.fromEntries(Object.entries(base).filter(([name]) => GIVEN.test(name)));
  // csh takes -l only as its one option.
  const login = shell.endsWith("csh") ? [] : ["-l"];
  const ask = (options: string[], more: Env = {}): Promise<Finished> =>
    runProgram(
      { argv: [shell, ...login, ...options, "-c", PRINT], cwd, env: { ...given, TERM: "dumb", ...more } },
      // A profile that ends in `exec fish` never gets to our command, but the new shell reads it from its input.
      { input: `\n${PRINT}\n`, timeoutMs: TIME_LIMIT_S * 1000 },
    ).catch((error: Error) => ({ code: 127, stdout: "", stderr: error.message }));

  const askWhole = async (more: Env = {}): Promise<Finished & { profile?: Profile }> => {
    const program = { argv: [shell, ...login, "-i"], cwd, env: { ...given, TERM: "dumb", ...more } };
    const [asked, sources] = await Promise.all([
      ask(["-i"], more),
      withSources ? traceProfile(program, TIME_LIMIT_S * 1000).catch(() => undefined) : undefined,
    ]);
    const env = printedBy(asked);
    return { ...asked, profile: env && { env, sources } };
  };

  // An interactive shell is tried first, since most people set their PATH in .bashrc or .zshrc.
  const first = await askWhole();
  const canRetry = first.code !== null;
  const whole = first.profile ?? (canRetry ? (await askWhole(IN_A_MULTIPLEXER)).profile : undefined);
  if (whole) return whole;
  const part = printedBy(await ask([]));
  const outcome = part ? "was read only as a script would read it" : "could not be read";
  return {
    env: part ?? {},
    problem: `Your shell's profile ${outcome}, so agents may lack its PATH and keys: \`${shell} -l -i\` ${causeOf(first)}. Change the profile so that it finishes with no terminal.`,
  };
}

function printedBy({ stdout }: Finished): Env | undefined {
  const parts = stdout.split(MARK);
  // A shell may echo our command, marks and all. Only the real output has NUL bytes.
  const printed = parts.slice(1, -1).find((part) => part.endsWith("\0"));
  const pairs = printed?.split("\0").flatMap((pair) => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
    return name && !(name in IN_A_MULTIPLEXER) ? [[name, value ?? ""] as const] : [];
  });
  return pairs && Object.fromEntries(pairs);
}

function causeOf({ code, stderr }: Finished): string {
  if (code === null) return `did not finish in ${TIME_LIMIT_S} seconds`;
  const lines = plainText(stderr).split("\n");
  const said = lines.findLast((line) => line.trim() && !/job control|process group|^(logout|exit)$/.test(line));
  return `ended early with status ${code}${said ? ` (${oneLine(said, 160)})` : ""}`;
}
