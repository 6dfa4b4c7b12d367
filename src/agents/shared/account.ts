// A launch under a named account has a variable that describes the account, so even a command in the agent's shell can
// tell it.
import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { loginCommand } from "../../protocol/account-text.ts";
import type { Launch } from "../adapter.ts";

export const ACCOUNT_VARIABLE = "CODETAP_ACCOUNT";

const AccountMark = z.object({
  adapter: z.string(),
  name: z.string(),
  /** The variables that the user gave it. */
  own: z.array(z.string()),
  /** The variables that CodeTap added, which lead the agent to the account's home. */
  added: z.array(z.string()),
  /** CodeTap made its home, and linked the user's settings into it. */
  shares: z.boolean(),
});
export type AccountMark = z.infer<typeof AccountMark>;

/** Undefined for an agent's default account. */
export function accountIn(env: Env): AccountMark | undefined {
  return AccountMark.safeParse(parseJson(env[ACCOUNT_VARIABLE])).data;
}

/** An agent's shell can start the daemon, which must not hand that agent's account on. */
export function withoutAccount(env: Env): Env {
  const { own = [], added = [] } = accountIn(env) ?? {};
  const dropped = new Set([ACCOUNT_VARIABLE, ...own, ...added]);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.has(name)));
}

/** Whether a file in the account's home is really the default account's, and so may name that one's key. */
export function isShared(path: string, env: Env): boolean {
  return Boolean(accountIn(env)?.shares && fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
}

/** Says how to sign in. For a named account, the agent's own command would sign in the default account instead. */
export function signInFix(account: Pick<AccountMark, "adapter" | "name"> | undefined, usual: string): string {
  return account ? `Run \`${loginCommand(account.adapter, account.name)}\`.` : usual;
}

/**
 * Hides variables from the agent's commands, since the model reads their output. `variable` names a file that the
 * commands' shell runs first. `marker` is set only in that shell, and not in a version manager's script that starts the
 * agent.
 */
export function hideFromCommands({ env, folder }: Launch, names: string[], variable: string, marker: string): Env {
  if (names.length === 0) return {};
  const path = join(folder, "hide.sh");
  const lines = [
    '[ ! -r "${CODETAP_ENV_FILE-}" ] || . "$CODETAP_ENV_FILE"',
    `[ -z "\${${marker}-}" ] || { unset ${names.join(" ")}; export ${variable}="\${CODETAP_ENV_FILE-}"; }`,
  ];
  fs.writeFileSync(path, `${lines.join("\n")}\n`, { mode: 0o600 });
  // Bash expands its variable as if it stood in double quotes.
  const value = variable === "BASH_ENV" ? path.replace(/[$`\\]/g, "\\$&") : path;
  return { [variable]: value, CODETAP_ENV_FILE: env.CODETAP_ENV_FILE ?? env[variable] ?? "" };
}
