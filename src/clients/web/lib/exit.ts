import type { Session } from "../../../protocol/session.ts";

/** An exit with status 0 is the user's own quit at the desk. */
export function crashed({ exit }: Pick<Session, "exit">): boolean {
  return exit !== undefined && exit.code !== 0;
}
