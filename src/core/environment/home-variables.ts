import type { Adapter } from "../../agents/adapter.ts";
import type { Env } from "../../platform/home.ts";
import type { SessionRecord } from "../store/session-record.ts";

/** Where the session's conversation is kept. A variable that was unset then must be unset now too. */
export function inHomeOf(
  { variables }: Adapter,
  { homeVariables }: Pick<SessionRecord, "homeVariables">,
  env: Env,
): Env {
  const kept = Object.entries(env).filter(([name]) => !homeVariables.HOME || !variables?.home.includes(name));
  return { ...Object.fromEntries(kept), ...homeVariables };
}

export function homeVariablesOf({ variables }: Adapter, env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => name === "HOME" || variables?.home.includes(name)));
}
