// Agents keep their trust by folder, and a worktree is a throw-away folder.
import type { Adapter } from "../../agents/adapter.ts";
import { type CoreApi, inHomeOf, type SessionRecord } from "../../core/api.ts";
import { locate } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";

/** Whether the agent trusts this folder, or the project that it belongs to. */
export async function isTrusted({ trust }: Adapter, cwd: string, env: Env): Promise<boolean> {
  if (!trust) return false;
  return (await trust.has({ cwd, env })) || trust.has({ cwd: locate(cwd).project.path, env });
}

/** Takes a worktree's folder out of what the session's agent keeps about trust. A failure is only logged. */
export async function forgetTrustIn(
  { agents, log }: CoreApi,
  session: SessionRecord,
  cwd: string,
  env: () => Promise<Env>,
): Promise<void> {
  try {
    const adapter = agents.adapter(session.adapter);
    adapter.trust?.forget?.({ cwd, env: inHomeOf(adapter, session, await env()) });
  } catch (error) {
    log.info({ err: error }, "Could not take a worktree out of an agent's records");
  }
}
