import { CodeTapError } from "../../../protocol/errors.ts";

/** No answer came, so the daemon may or may not have done what was asked. */
export function isUnanswered(error: unknown): boolean {
  return error instanceof CodeTapError && error.code === "offline";
}

/** The daemon answered with an error, so any earlier data no longer holds. */
export function isRefusal(error: unknown): boolean {
  return error instanceof CodeTapError && error.code !== "offline";
}
