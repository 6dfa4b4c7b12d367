// What went wrong, in words that name the cause and the fix.
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import type { Ending } from "../conversation/format.ts";
import { stringField } from "../conversation/lenient.ts";
import { failedEnding } from "../shared/failures.ts";
import type { Profile } from "./profile.ts";
import type { AgentExit, CallError } from "./relay/wire.ts";

export const AUTH_REQUIRED = -32000;
export const NO_SUCH_METHOD = -32601;
/** The protocol has no word for a limit, so an error's own words have to do. */
const LIMIT = /\b(402|429)\b|quota|(usage|rate|weekly|session) limit|(out of|insufficient|no more) .{0,20}credits/i;

/** The agent has answered a call with an error. */
export class Refusal extends CodeTapError {
  readonly error: CallError;

  constructor({ displayName }: Profile, error: CallError) {
    super("agent_failed", `${displayName} refused: ${oneLine(wordsOf(error), 500)}`);
    this.error = error;
  }
}

export function isRefusal(error: unknown, code: number): error is Refusal {
  return error instanceof Refusal && error.error.code === code;
}

export function wordsOf({ message, data }: CallError): string {
  const details = typeof data === "string" ? data : stringField(data, "details", "message", "error");
  if (!details || message.includes(details)) return message;
  return /^internal error$/i.test(message) ? details : `${message}: ${details}`;
}

export function endingOfError(words: string, code?: number): Ending {
  const ending = failedEnding(words);
  if (code === AUTH_REQUIRED) return { ...ending, cause: "signed_out" };
  return !ending.cause && LIMIT.test(words) ? { ...ending, outcome: "limited" } : ending;
}

export function notSignedIn({ displayName, signIn }: Profile, ways: string[]): string {
  const offered = ways.length > 0 ? ` It says: ${oneLine(ways.join("; "), 300)}` : "";
  return `${displayName} is not signed in. ${signIn?.fix ?? `Sign in with its own command, and start again.${offered}`}`;
}

/** `what` completes a sentence that begins with "It". */
export function notAcp({ displayName, command }: Profile, what: string, printed: string): string {
  const fix = `Check that its command starts an ACP server: \`${command}\` may need a flag such as --acp.`;
  return `${displayName} does not speak ACP. It ${what}. ${fix}\n${plainText(printed)}`.trim();
}

/** The result completes a sentence that begins with "It". */
export function describeExit({ code, signal }: AgentExit): string {
  return signal
    ? `was killed by signal ${signal}`
    : code === null
      ? "could not be started"
      : `exited with status ${code}`;
}
