// Waits for work that the daemon does once an agent is idle.
import { poll } from "../../platform/async.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { describeRestore } from "../../protocol/restore-text.ts";
import type { Restore } from "../../protocol/restore.ts";
import { describeJob } from "../../protocol/trim-text.ts";
import type { TrimJob } from "../../protocol/trim.ts";
import type { RestoresApi } from "./restores.ts";
import type { TrimApi } from "./trim.ts";

const ASK_EVERY_MS = 250;
/** A restart of the daemon is waited out. */
const OFFLINE_MS = 60_000;

/** Waits for a session's job to be done. It throws if it fails, is cancelled, or comes to need consent. */
export async function outcomeOf(api: TrimApi, id: string): Promise<TrimJob> {
  const job = await whenOver(
    "trim",
    () => api.job(id),
    ({ needsConsent }) => needsConsent === true,
  );
  if (job.state === "done") return job;
  throw new CodeTapError(job.needsConsent ? "needs_consent" : "conflict", describeJob(job));
}

/** It throws if the restore fails or is cancelled. */
export async function whenRestored(api: RestoresApi, sessionId: string, begun: Restore): Promise<Restore> {
  const find = async (): Promise<Restore | undefined> => (await api.list(sessionId)).find(({ id }) => id === begun.id);
  const restore = begun.state === "done" ? begun : await whenOver("restore", find);
  if (restore.state === "done") return restore;
  throw new CodeTapError(restore.needsForce ? "needs_consent" : "conflict", describeRestore(restore));
}

async function whenOver<Job extends { state: string }>(
  name: string,
  read: () => Promise<Job | null | undefined>,
  isStuck: (job: Job) => boolean = () => false,
): Promise<Job> {
  let heard = Date.now();
  const gone = new CodeTapError("not_found", `The ${name} has gone with its session. Ask for it again.`);
  const ended = async (): Promise<Job | undefined> => {
    try {
      const job = await read();
      if (!job) throw gone;
      heard = Date.now();
      return isStuck(job) || (job.state !== "waiting" && job.state !== "running") ? job : undefined;
    } catch (error) {
      if (error instanceof CodeTapError && error.code === "offline" && Date.now() - heard < OFFLINE_MS)
        return undefined;
      throw error;
    }
  };
  return (await poll(ended, Infinity, ASK_EVERY_MS)) ?? Promise.reject(gone);
}
