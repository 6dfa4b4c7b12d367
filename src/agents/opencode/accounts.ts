import type { Env } from "../../platform/home.ts";
import type { AccountSupport } from "../facets.ts";
import { accountIn } from "../shared/account.ts";
import type { AccountSources } from "./exchange.ts";
import { configPaths } from "./paths.ts";

const USUAL_DATA = "CODETAP_USUAL_DATA_HOME";

/** OpenCode keeps its sign-ins and conversations among the user's data, and its settings elsewhere, so those are shared. */
export const openCodeAccounts: AccountSupport = {
  homeVariable: "XDG_DATA_HOME",
  overriding: /^OPENCODE_(DB|AUTH_CONTENT)$/,
  variables: (_home, usual) => ({ [USUAL_DATA]: usual.XDG_DATA_HOME ?? "" }),
  share: () => undefined,
  login: { args: ["auth", "login"] },
};

export function sourcesOfAccount(env: Env): AccountSources | undefined {
  const variables = accountIn(env)?.own;
  if (!variables) return undefined;
  const given = variables.includes("OPENCODE_CONFIG") ? [env.OPENCODE_CONFIG ?? ""] : [];
  return { variables, files: [...given, ...(variables.includes("XDG_CONFIG_HOME") ? configPaths(env) : [])] };
}

/**
 * The variables that a command gets in place of the account's. The model reads what commands print, and other programs
 * keep their data under `XDG_DATA_HOME` too.
 */
export function outsideAccount(env: Env): Record<string, string | null> {
  const own = accountIn(env)?.own;
  if (!own) return {};
  return { ...Object.fromEntries(own.map((name) => [name, null])), XDG_DATA_HOME: env[USUAL_DATA] || null };
}
