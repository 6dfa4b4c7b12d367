import type { Adapter } from "../../agents/adapter.ts";
import type { HeadlessFailure } from "../../agents/headless.ts";
import { signInFix } from "../../agents/shared/account.ts";
import { untrustedFolder } from "../../agents/shared/failures.ts";
import { savedSession, type SessionRecord } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Item, ToolItem } from "../../protocol/item.ts";
import type { RunResult, RunUsage } from "../../protocol/run.ts";
import { oneLine } from "../../protocol/text.ts";
import { explainOutcome } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";

type Place = Pick<SessionRecord, "cwd" | "account">;

/** Adds the fix to what the agent said. */
export function explain(adapter: Adapter, { cwd, account }: Place, failure: HeadlessFailure): CodeTapError {
  const { code } = failure;
  const name = adapter.displayName;
  const cause = oneLine(failure.cause, 500).replace(/\.$/, "");
  const said = cause && ` (${cause})`;
  switch (code) {
    case "untrusted_folder":
      return untrustedFolder(name, cwd);
    case "not_signed_in": {
      const fix = signInFix(account ? { adapter: adapter.id, name: account } : undefined, adapter.signIn?.fix ?? "");
      return new CodeTapError(code, `${name} is not signed in${said}. ${fix}`.trim());
    }
    case "api_error":
      return new CodeTapError(code, `${name}'s model call failed${said}. Try again later, or with another --model.`);
    case "not_found":
      return new CodeTapError(code, `${name} does not have that conversation any more${said}. Begin a new one.`);
    case "agent_failed":
      return new CodeTapError(
        code,
        `${name} did not finish the turn${said}. Check the arguments, or run \`codetap doctor\`.`,
      );
  }
}

/** The error of a run whose turn did not complete. */
export function failureOf(
  adapter: Adapter,
  place: Place,
  turn: Pick<Turn, "outcome" | "reason" | "cause">,
): CodeTapError | undefined {
  const { outcome, cause, reason = "" } = turn;
  if (outcome === "completed") return undefined;
  if (outcome === "failed" && cause !== "agent_ended")
    return explain(adapter, place, { code: cause === "signed_out" ? "not_signed_in" : "api_error", cause: reason });
  const code = outcome === "interrupted" ? "cancelled" : outcome === "limited" ? "api_error" : "agent_failed";
  return new CodeTapError(code, explainOutcome(turn));
}

export function factsOf(
  record: SessionRecord,
  turn: Turn | undefined,
  toolCalls: ToolItem[],
  usage: RunUsage = {},
): Omit<RunResult, "text" | "deniedTools"> {
  const { sessionId, conversationId, adapter, account, model } = savedSession(record);
  return {
    sessionId,
    conversationId,
    adapter,
    account,
    model,
    outcome: turn?.outcome,
    toolCalls,
    usage: { ...usage, contextTokens: record.usage.contextTokens },
  };
}

/**
 * Completes the calls that an agent printed from the items that it saved. One prints other ids than it saves, and no
 * diff; another prints what its UI would show in place of the result.
 */
export function completeCalls(printed: ToolItem[], items: Item[]): ToolItem[] {
  const unclaimed = new Set(items.filter((item) => item.kind === "tool"));
  return printed.map((call) => {
    const candidates = [...unclaimed];
    const saved =
      candidates.find(({ id }) => id === call.id) ??
      candidates.find(
        ({ id, name, summary }) =>
          name === call.name && summary === call.summary && !printed.some((other) => other.id === id),
      );
    if (!saved) return call;
    unclaimed.delete(saved);
    return completeCall(call, saved);
  });
}

export function completeCall(call: ToolItem, saved: ToolItem): ToolItem {
  const status = call.status === "denied" || saved.status === "running" ? call.status : saved.status;
  // A saved item is cut to the length that a timeline shows.
  const isWhole = saved.truncated && (call.output?.length ?? 0) >= (saved.output?.length ?? 0);
  return isWhole ? { ...saved, ...call, id: saved.id, status, truncated: undefined } : { ...call, ...saved, status };
}
