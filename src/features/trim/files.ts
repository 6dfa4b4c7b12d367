import fs from "node:fs";
import { basename, join } from "node:path";
import { needFacet } from "../../agents/facets.ts";
import { type CoreApi, inHomeOf, type SessionRecord } from "../../core/api.ts";
import { removeOlder } from "../../platform/files.ts";
import { writerOf } from "../../platform/processes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { Backups } from "./backups.ts";
import type { Conversation } from "./survey.ts";

const BACKUPS = "trims";

/** Undefined while the agent has saved nothing. */
export function conversationOf({ agents }: CoreApi, record: SessionRecord): Conversation | undefined {
  const { conversationId, conversationPath: path } = record;
  if (!conversationId || !path || !fs.statSync(path, { throwIfNoEntry: false })?.size) return undefined;
  const format = needFacet(agents.adapter(record.adapter), "trim").trim;
  return { format, ...(format.files?.(path, conversationId) ?? { own: [{ path, length: Infinity }] }) };
}

export function backupsOf({ home }: CoreApi, { adapter, conversationId }: SessionRecord): Backups {
  return new Backups(join(home.root, BACKUPS, `${adapter}-${encodeURIComponent(conversationId ?? "")}`));
}

/** A conversation's backups go together, once neither they nor it have changed for the configured time. */
export function pruneBackups(core: CoreApi, hasJob: (sessionId: string) => boolean): void {
  const { home, config, records, agents, lifecycle, clock } = core;
  const keptMs = config.keepBackupsDays * 24 * 3600_000;
  removeOlder(join(home.root, BACKUPS), keptMs, (folder) => {
    const name = basename(folder);
    // An adapter's id may have a hyphen of its own.
    const owners = agents.adapters.filter(({ id }) => name.startsWith(`${id}-`));
    return owners
      .flatMap(({ id }) => records.table.find(decodeURIComponent(name.slice(id.length + 1))) ?? [])
      .some(
        ({ id, modifiedAt, openedAt = 0 }) =>
          lifecycle.get(id) ?? (hasJob(id) || clock.now() - Math.max(modifiedAt, openedAt) <= keptMs),
      );
  });
}

/** A process that holds the conversation would go on sending the old text, and might write to the old file. */
export async function refuseIfHeld(core: CoreApi, record: SessionRecord): Promise<void> {
  const paths = conversationOf(core, record)?.own.map(({ path }) => path) ?? [];
  const env = inHomeOf(core.agents.adapter(record.adapter), record, await core.environments.recent());
  const others = core.lifecycle.all().filter((live) => live.record.id !== record.id);
  const ourPids = others.map(({ pid }) => pid);
  // The desk can open another session's conversation.
  const visitor = others.find((live) => live.record.conversationPath === record.conversationPath);
  const writer = await writerOf(paths);
  const where =
    (visitor && `It is open in the session ${visitor.record.id}.`) ??
    (await core.agents
      .adapter(record.adapter)
      .history?.openElsewhere?.(record.conversationId ?? "", { cwd: record.cwd, env }, ourPids)) ??
    (writer && `Process ${writer} has its file open for writing.`);
  if (where) throw new CodeTapError("open_elsewhere", `The conversation was not changed. ${where} Quit that first.`);
}
