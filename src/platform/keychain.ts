import type { Env } from "./home.ts";
import { findExecutable, runProgram } from "./programs.ts";

/** "User interaction is not allowed": it is locked, and there is no screen on which to ask. */
const LOCKED = 36;

/** What to tell the user if macOS keeps its keychain from us, as it does from all that was started over ssh. */
export async function keychainProblem(env: Env): Promise<string | undefined> {
  const security = findExecutable("security", env.PATH);
  if (!security) return undefined;
  const program = { argv: [security, "show-keychain-info"], cwd: "/", env };
  const result = await runProgram(program, { timeoutMs: 5000 }).catch(() => undefined);
  if (result?.code !== LOCKED) return undefined;
  return (
    "The Mac's keychain is locked for CodeTap, as it is for all that was started over ssh, so a sign-in that is kept there cannot be read. " +
    "While you are logged in at that Mac's screen, run `codetap stop --all` and then `codetap service install`."
  );
}
