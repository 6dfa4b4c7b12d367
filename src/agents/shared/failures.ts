import { CodeTapError } from "../../protocol/errors.ts";
import { readableError } from "../conversation/content.ts";
import type { Ending } from "../conversation/format.ts";
import type { HeadlessFailure } from "../headless.ts";

const NO_CREDENTIAL =
  /\b401\b|not logged in|\/login\b|unauthori[sz]ed|unauthenticated|invalid api key|api key not valid|missing environment variable/i;

export const TRUST_DECLINED = "You chose not to trust its folder.";

/** Classifies a model call that failed for good. */
export function modelFailure(message: string): HeadlessFailure {
  return { code: NO_CREDENTIAL.test(message) ? "not_signed_in" : "api_error", cause: readableError(message) };
}

/** The end of a turn, for an agent that saves only the words of an error. */
export function failedEnding(message: string): Ending {
  const { code, cause: reason } = modelFailure(message);
  return { outcome: "failed", reason, ...(code === "not_signed_in" && { cause: "signed_out" }) };
}

export function untrustedFolder(displayName: string, cwd: string): CodeTapError {
  return new CodeTapError(
    "untrusted_folder",
    `${displayName} has not been told to trust ${cwd}, whose settings could run programs. If you trust it, add --trust, or \`trust: true\` in a program.`,
  );
}
