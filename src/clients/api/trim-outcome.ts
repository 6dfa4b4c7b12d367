import { poll } from "../../platform/async.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { describeJob } from "../../protocol/trim-text.ts";
import type { TrimJob } from "../../protocol/trim.ts";
import type { TrimApi } from "./trim.ts";

const ASK_EVERY_MS = 250;
/** A restart of the daemon is waited out. */
const OFFLINE_MS = 60_000;

/** Waits for a session's job to be done. It throws if it fails, is cancelled, or comes to need consent. */
export async function outcomeOf(api: TrimApi, id: string): Promise<TrimJob> {
  let heard = Date.now();
  const ended = async (): Promise<TrimJob | undefined> => {
    try {
      const job = await api.job(id);
      if (!job) throw new CodeTapError("not_found", "The trim has gone with its session. Ask for it again.");
      heard = Date.now();
      return job.needsConsent || (job.state !== "waiting" && job.state !== "running") ? job : undefined;
    } catch (error) {
      if (error instanceof CodeTapError && error.code === "offline" && Date.now() - heard < OFFLINE_MS)
        return undefined;
      throw error;
    }
  };
  const job = await poll(ended, Infinity, ASK_EVERY_MS);
  if (job?.state === "done") return job;
  throw new CodeTapError(job?.needsConsent ? "needs_consent" : "conflict", job ? describeJob(job) : "");
}
