import type { Env } from "../../platform/home.ts";
import { findExecutable, installCommand, runProgram } from "../../platform/programs.ts";
import type { Finished } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { plainText } from "../../protocol/text.ts";

/** These variables would colour gh's JSON, mix debugging into its errors, or point it at another repository. */
const MISLEADING = /^(GH_(FORCE_TTY|DEBUG|REPO)|DEBUG|CLICOLOR_FORCE|GIT_(DIR|WORK_TREE|COMMON_DIR))$/;
const QUIET = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
const NEEDS_SIGN_IN = 4;
const LIMITS = { timeoutMs: 120_000, maxOutput: 32 * 2 ** 20 };

/** A pull request, as its URL names it. */
export interface Address {
  host: string;
  owner: string;
  name: string;
  number: number;
}

/** GitHub's command, in one folder. */
export class Gh {
  readonly #path: string;
  readonly #cwd: string;
  readonly #env: Env;

  /** It throws if gh is not installed. */
  constructor(cwd: string, env: Env) {
    const path = findExecutable("gh", env.PATH);
    if (!path)
      throw new CodeTapError("unavailable", `A pull request needs GitHub's gh. Install it: ${installCommand("gh")}`);
    this.#path = path;
    this.#cwd = cwd;
    this.#env = { ...Object.fromEntries(Object.entries(env).filter(([name]) => !MISLEADING.test(name))), ...QUIET };
  }

  try(args: string[], input?: string): Promise<Finished> {
    return runProgram({ argv: [this.#path, ...args], cwd: this.#cwd, env: this.#env }, { ...LIMITS, input });
  }

  /** The same, for a command that must succeed. `what` says what its failure means. */
  async run(what: string, args: string[], input?: string): Promise<string> {
    const result = await this.try(args, input);
    if (result.code !== 0) throw ghFailed(what, result);
    return result.stdout;
  }
}

export function ghFailed(what: string, { code, stderr }: Finished, host?: string): CodeTapError {
  // gh exits with 4 only if it has no token at all. One that has expired is an ordinary failure.
  if (code === NEEDS_SIGN_IN || /HTTP 401|Bad credentials/.test(stderr)) {
    const login = host && host !== "github.com" ? `gh auth login --hostname ${host}` : "gh auth login";
    return new CodeTapError("not_signed_in", `${what}: gh is not signed in. Run \`${login}\`.`);
  }
  const said = plainText(stderr).trim().slice(-1000);
  const cause = code === null ? "gh took too long. Check the network." : said || `gh exited with status ${code}.`;
  return new CodeTapError("conflict", `${what}.\n${cause}`);
}

export function addressOf(url: string): Address | undefined {
  const [, host, owner, name, number] = /^https?:\/\/(\w[\w.-]*)\/([\w.-]+)\/([\w.-]+)\/pull\/(\d+)$/.exec(url) ?? [];
  return host && owner && name ? { host, owner, name, number: Number(number) } : undefined;
}
