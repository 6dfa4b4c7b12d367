import type { Usage } from "../../../../protocol/session.ts";
import { formatTokens, joinFacts } from "../../lib/format.ts";

export function briefUsage({ contextTokens, contextWindow }: Usage): string | undefined {
  if (contextTokens === undefined) return undefined;
  const used = contextWindow ? `${Math.round((contextTokens / contextWindow) * 100)}%` : formatTokens(contextTokens);
  return `${used} context`;
}

export function fullUsage({ contextTokens, contextWindow, costUsd }: Usage): string {
  const limit = contextWindow ? ` of ${formatTokens(contextWindow)}` : "";
  return joinFacts(
    contextTokens !== undefined && `${formatTokens(contextTokens)}${limit} tokens in context`,
    costUsd !== undefined && `$${costUsd.toFixed(2)} so far`,
  );
}
