import { Accounts } from "../../core/accounts/accounts.ts";
import { loginOf } from "../../core/accounts/sign-in.ts";
import { mergePaths } from "../../core/environment/passed-on.ts";
import { loadConfig } from "../../platform/config.ts";
import type { Env, Home } from "../../platform/home.ts";
import type { Account } from "../../protocol/account.ts";
import { findAgents } from "../assemble.ts";

/** Made in the command's own process, so that the account's variables do not pass through the API. */
export async function findLogin(home: Home, account: Account, shell: Env): ReturnType<typeof loginOf> {
  const { agents, environments } = findAgents(home, loadConfig(home, shell), shell);
  const { env } = await environments.forLaunch(undefined, shell);
  if (!agents.hasFirstChoice(account.adapter, env)) env.PATH = mergePaths(env.PATH, (await environments.recent()).PATH);
  // Unlike a launch, it runs in this very terminal.
  const inTerminal = { ...env, TERM: shell.TERM ?? "dumb" };
  return loginOf({ agents, accounts: new Accounts(home, agents) }, account, inTerminal);
}
