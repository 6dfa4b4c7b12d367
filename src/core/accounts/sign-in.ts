import type { Adapter } from "../../agents/adapter.ts";
import { needFacet } from "../../agents/facets.ts";
import type { Env } from "../../platform/home.ts";
import type { Program } from "../../platform/programs.ts";
import type { Account } from "../../protocol/account.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Parts } from "../parts.ts";

type Needs = Pick<Parts, "agents" | "accounts">;

/** The account with its sign-in's state. `env` is a terminal's. */
export async function checkAccount(parts: Needs, account: Account, env: Env): Promise<Account> {
  try {
    const { adapter, ...agent } = await agentOf(parts, account, env);
    return { ...account, ...(await needFacet(adapter, "signIn").signIn.check({ ...agent, cwd: "/" })) };
  } catch (error) {
    return { ...account, signedIn: "unknown", fix: messageOf(error) };
  }
}

/** The agent's own sign-in, to run at the user's terminal. It holds the account's variables, so no route gives it. */
export async function loginOf(
  parts: Needs,
  account: Account,
  env: Env,
): Promise<Omit<Program, "cwd"> & { hint?: string }> {
  const agent = await agentOf(parts, account, env);
  const { args, hint } = needFacet(agent.adapter, "accounts").accounts.login;
  return { argv: [agent.binary, ...args], env: agent.env, hint };
}

async function agentOf(
  { agents, accounts }: Needs,
  account: Account,
  env: Env,
): Promise<{ adapter: Adapter; binary: string; env: Env }> {
  const { adapter, binary } = await agents.find(account.adapter, env);
  return { adapter, binary, env: await accounts.environment(adapter, account.name, env) };
}
