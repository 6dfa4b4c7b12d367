// What a launch gets: its folder, mode and conversation. Sessions, runs and tasks all ask here.
import type { Adapter } from "../adapters/adapter.ts";
import { CodeTapError } from "../protocol/errors.ts";
import type { Settings, StartBody } from "../protocol/session.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { mayBeFolder, realFolder } from "../system/folders.ts";
import type { Env } from "../system/home.ts";
import { UNFOLLOWED } from "./calling-agent.ts";
import type { Core } from "./core.ts";
import { inHomeOf } from "./launcher.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { LiveSession } from "./live-session.ts";
import { modeForChild } from "./modes.ts";
import { putBackKept } from "./put-back.ts";
import { missingOf } from "./records.ts";

/** Enough for a few failed prompts with their errors. */
const UNANSWERED_ITEMS = 10;

/** The agent that starts a session. */
export type Parent = LiveSession | typeof UNFOLLOWED;

/** The mode of a session that the agent of `parent` starts. One whose own mode is not known counts as in `ask`. */
export function modeUnder(parent: Parent, body: StartBody, wanted: string | undefined): string {
  if (body.trust || body.agentArgs?.length) {
    throw new CodeTapError(
      "forbidden",
      "An agent cannot trust a folder or pass arguments to another agent. Ask the user to.",
    );
  }
  if (parent === UNFOLLOWED) return modeForChild(undefined, undefined, wanted);
  const { record, running } = parent;
  return modeForChild(running.adapter, record.current.permissionMode ?? record.chosen.permissionMode, wanted);
}

/** A mode that was changed at the desk holds through a resume, so an old choice of `yolo` cannot come back. */
export function modeToKeep(adapter: Adapter, { chosen, current: { permissionMode } }: SessionRecord): Settings {
  if (!chosen.permissionMode || !permissionMode) return {};
  return { permissionMode: adapter.capabilities.modes.includes(permissionMode) ? permissionMode : undefined };
}

export function folderToResume({ cwd, movedFrom }: SessionRecord, wanted: string | undefined): string {
  if (wanted || mayBeFolder(cwd)) return realFolder(wanted ?? cwd);
  if (movedFrom && mayBeFolder(movedFrom)) return realFolder(movedFrom);
  const cause = cwd ? `The folder ${cwd} does not exist any more` : "Nothing says which folder it ran in";
  throw new CodeTapError("bad_folder", `That conversation was not resumed. ${cause}. Create it, or resume in another.`);
}

/** An agent does not save a conversation in which nothing was said, so there is none to go on with. */
export async function conversationToResume(
  { records, home }: Core,
  lifecycle: Lifecycle,
  adapter: Adapter,
  record: SessionRecord,
  env: Env,
  force = false,
): Promise<string | undefined> {
  await putBackKept(home, adapter, record);
  if (missingOf(record) === "file") {
    throw new CodeTapError(
      "not_found",
      `${adapter.displayName}'s file of that conversation is gone, so it cannot go on. Begin a new one.`,
    );
  }
  const { items, before } = await records.readItems(record, { limit: UNANSWERED_ITEMS });
  const isUnanswered =
    before === null && items.length > 0 && items.every(({ kind }) => kind === "user" || kind === "notice");
  if (isUnanswered && adapter.isForgotten?.(record.conversationPath ?? "")) return undefined;
  const conversationId = items.length > 0 || record.hasTurns ? (record.conversationId ?? undefined) : undefined;
  if (!conversationId || force) return conversationId;
  const ourPids = lifecycle.all().map(({ running }) => running.pid);
  const place = { cwd: record.cwd, env: inHomeOf(adapter, record, env) };
  const where = await adapter.openElsewhere(conversationId, place, ourPids);
  if (!where) return conversationId;
  throw new CodeTapError(
    "open_elsewhere",
    `That conversation was not resumed. ${where} Quit that first, or resume with force.`,
  );
}
