// What a session that goes on gets: its folder, mode and conversation.
import type { Adapter } from "../../agents/adapter.ts";
import { mayBeFolder, realFolder } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Settings } from "../../protocol/session.ts";
import { inHomeOf } from "../environment/home-variables.ts";
import type { Parts } from "../parts.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { hasMode } from "./modes.ts";
import { putBackKept } from "./put-back.ts";
import { missingOf } from "./records.ts";

/** Enough for a few failed prompts with their errors. */
const UNANSWERED_ITEMS = 10;

/** A mode that was changed at the desk holds through a resume, so an old choice of `yolo` cannot come back. */
export function modeToKeep(adapter: Adapter, { chosen, current: { permissionMode } }: SessionRecord): Settings {
  if (!chosen.permissionMode || !permissionMode) return {};
  return { permissionMode: hasMode(adapter, permissionMode) ? permissionMode : undefined };
}

export function folderToResume({ cwd, movedFrom }: SessionRecord, wanted: string | undefined): string {
  if (wanted || mayBeFolder(cwd)) return realFolder(wanted ?? cwd);
  if (movedFrom && mayBeFolder(movedFrom)) return realFolder(movedFrom);
  const cause = cwd ? `The folder ${cwd} does not exist any more` : "Nothing says which folder it ran in";
  throw new CodeTapError("bad_folder", `That conversation was not resumed. ${cause}. Create it, or resume in another.`);
}

/** An agent does not save a conversation in which nothing was said, so there is none to go on with. */
export async function conversationToResume(
  { records, home }: Parts,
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
  if (isUnanswered && adapter.history?.isForgotten?.(record.conversationPath ?? "")) return undefined;
  const conversationId = items.length > 0 || record.hasTurns ? (record.conversationId ?? undefined) : undefined;
  if (!conversationId || force) return conversationId;
  const ourPids = lifecycle.all().map(({ pid }) => pid);
  const place = { cwd: record.cwd, env: inHomeOf(adapter, record, env) };
  const where = await adapter.history?.openElsewhere?.(conversationId, place, ourPids);
  if (!where) return conversationId;
  throw new CodeTapError(
    "open_elsewhere",
    `That conversation was not resumed. ${where} Quit that first, or resume with force.`,
  );
}
