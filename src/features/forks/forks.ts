// The adapter writes the past as a new conversation, which is then resumed. A failure undoes the steps in reverse.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { needFacet } from "../../agents/facets.ts";
import type { ForkedConversation } from "../../agents/shared/fork.ts";
import { asFirstPrompt, type CoreApi, inHomeOf, modeForChild, type Planned, readMessage } from "../../core/api.ts";
import type { MessageRecord, SessionRecord } from "../../core/api.ts";
import { poll } from "../../platform/async.ts";
import { adapterConfig } from "../../platform/config.ts";
import { mayBeFolder } from "../../platform/folders.ts";
import { uploadsFolder } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ForkBody } from "../../protocol/fork.ts";
import { nameFiles } from "../../protocol/restore-text.ts";
import type { Started } from "../../protocol/session.ts";
import type { Checkpoints } from "../checkpoints/checkpoints.ts";
import { filesAt } from "../checkpoints/files-at.ts";
import type { Restores } from "../checkpoints/restores.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Uploads } from "../uploads/uploads.ts";
import { isTrusted } from "../worktrees/trust.ts";
import { carryUploads } from "./carried.ts";
import { deleteConversation, OpenConversation } from "./conversation.ts";
import { lateNotes, type NewNote, notesFor } from "./note.ts";
import { findPoint, holderOf, type Point } from "./point.ts";
import { ForkWorktrees, type MadeWorktree } from "./worktrees.ts";

/** An agent that is still starting by then counts as started. The app waits only a little longer. */
const START_MS = 20_000;
const TITLE = "Fork of ";

export interface ForkParts {
  core: CoreApi;
  checkpoints: Checkpoints;
  restores: Restores;
  uploads: Uploads;
  tasks: Pick<Tasks, "list">;
}

/** A fork that is being made. Each step that changes something adds a step to `undo`. */
interface Draft {
  original: SessionRecord;
  /** The record of the conversation that is copied, which is the original's unless that has moved since. */
  holder: SessionRecord;
  body: ForkBody;
  planned: Planned;
  fromUser: boolean;
  alias?: string;
  undo: (() => unknown)[];
}

type First = Pick<MessageRecord, "text" | "as" | "uploads">;

/** What a fork's session is made with. */
interface Makings {
  forked?: ForkedConversation;
  first?: First;
  made?: MadeWorktree;
  told: NewNote[];
}

/** Starts sessions that begin with another's conversation. */
export class Forks {
  readonly worktrees: ForkWorktrees;
  readonly #parts: ForkParts;

  constructor(parts: ForkParts) {
    this.#parts = parts;
    this.worktrees = new ForkWorktrees(parts.core, parts.tasks);
  }

  /** It resolves once the agent has started. `askedBy` is the session whose agent asks, if it is not the user. */
  async fork(sessionId: string, body: ForkBody, askedBy?: string): Promise<Started> {
    const { locks, records } = this.#parts.core;
    const { id } = records.get(sessionId);
    refuseMistakes(body, askedBy);
    const alias = body.id && `fork ${askedBy ?? ""} ${id} ${body.id}`;
    // An agent's calls go one at a time, so that several at once cannot pass its fan-out.
    return locks.withLock(`fork ${askedBy ?? alias ?? randomUUID()}`, async () => {
      const known = alias && records.table.find(alias);
      return known ? { sessionId: known.id } : this.#fork(records.get(id), body, askedBy, alias);
    });
  }

  async #fork(original: SessionRecord, body: ForkBody, askedBy?: string, alias?: string): Promise<Started> {
    const { agents, creation, log } = this.#parts.core;
    const holder = holderOf(this.#parts, original, body);
    const adapter = needFacet(agents.adapter(holder.adapter), "fork");
    if (!body.cwd && !mayBeFolder(original.cwd))
      throw new CodeTapError("bad_folder", "That session's folder is gone. Fork it in another, with `--here`.");
    // As in a move, another agent gets no more rights than the session has now.
    const { permissionMode: mode } = { ...original.chosen, ...original.current };
    const now = { modes: agents.adapter(original.adapter).capabilities.modes, mode };
    const permissionMode = body.permissionMode ?? (holder === original ? undefined : modeForChild(adapter, now));
    const planned = await creation.planFork(
      holder,
      { ...body, permissionMode, cwd: body.cwd ?? original.cwd },
      askedBy,
    );
    const draft: Draft = { original, holder, body, planned, fromUser: !askedBy, alias, undo: [] };
    const conversation = new OpenConversation(adapter, holder);
    try {
      return await this.#make(draft, conversation);
    } catch (error) {
      for (const step of draft.undo.toReversed())
        await (async () => step())().catch((err: unknown) => log.warn({ err }, "Could not take back a fork's step"));
      throw error;
    } finally {
      conversation.close();
    }
  }

  async #make(draft: Draft, conversation: OpenConversation): Promise<Started> {
    const { config, catalog, clock } = this.#parts.core;
    const openedAt = clock.now();
    const { original, holder, body, planned } = draft;
    const { record, found, env } = planned;
    const point = findPoint(this.#parts, draft, await conversation.cuts(), body);
    const first = await this.#firstMessage(draft, conversation, point);
    const { title } = catalog.session(original.id);
    const plainTitle = original.forkedFrom && title.startsWith(TITLE) ? title.slice(TITLE.length) : title;
    const made = body.worktree ? await this.#makeWorktree(draft, plainTitle, point) : undefined;
    if (body.restore) await this.#restore(draft, point);

    const extraArgs = [...adapterConfig(config, record.adapter).extraArgs, ...record.agentArgs];
    const target = { binary: found.binary, cwd: record.cwd, env: inHomeOf(found.adapter, record, env), extraArgs };
    const forked = await conversation.fork(point.cut, {
      ...target,
      changesAccount: record.account !== holder.account,
      lateNotes: lateNotes(this.#parts.core, point).map(({ text }) => text),
    });
    if (forked) draft.undo.push(() => deleteConversation(forked));
    record.forkedFrom = { sessionId: original.id, conversationId: original.conversationId, title };
    record.forkedAt = point.dropped?.startedAt ?? point.cut.next?.item.at ?? openedAt;
    record.title = forked ? TITLE + plainTitle : null;
    record.firstPrompt = forked ? original.firstPrompt : first?.as === "text" ? asFirstPrompt(first.text) : null;
    const told = notesFor(this.#parts.core, { ...draft, record }, point);
    const announcement = await this.#launch(draft, { forked, first, made, told });
    const leftOut =
      made?.leftOut.length &&
      `These were not recorded, so the worktree lacks their changes: ${nameFiles(made.leftOut)}.`;
    const notes = [announcement, planned.problem, leftOut].filter(Boolean);
    return { sessionId: record.id, announcement: notes.join(" ") || undefined };
  }

  async #firstMessage(draft: Draft, { file }: OpenConversation, { cut }: Point): Promise<First | undefined> {
    const { core, uploads } = this.#parts;
    const { prompt = "", withUploads } = draft.body;
    const { id } = draft.planned.record;
    draft.undo.push(() => fs.rmSync(uploadsFolder(core.home, id), { recursive: true, force: true }));
    const carried = withUploads && file && cut.next ? await carryUploads(uploads, file, cut.next.place, id) : [];
    return prompt.trim() || carried.length > 0
      ? readMessage({ text: prompt, uploads: carried }, draft.fromUser)
      : undefined;
  }

  async #makeWorktree(draft: Draft, title: string, { files }: Point): Promise<MadeWorktree> {
    const { core, checkpoints } = this.#parts;
    const { record, found, env } = draft.planned;
    const made = await this.worktrees.make(record, title, () => {
      if (files === "unrecorded") throw unrecorded("Fork in the same folder, or the whole conversation");
      return filesAt(core, checkpoints, files?.sessionId ?? draft.original.id, files?.turnId, files?.side);
    });
    draft.undo.push(() => this.worktrees.discard(made.site));
    record.trust ||= await isTrusted(found.adapter, record.cwd, inHomeOf(found.adapter, record, env));
    record.cwd = made.cwd;
    return made;
  }

  /** Unlike a plain restore, this does not wait for a running turn: the fork would start with the wrong files. */
  async #restore({ original: { id }, body: { force }, undo }: Draft, { files }: Point): Promise<void> {
    const { restores } = this.#parts;
    if (files === "unrecorded" || !files) throw unrecorded("Fork without restoring them");
    const restore = await restores.start(id, { before: files.turnId, force });
    if (restore.state === "waiting") {
      const cancelled = await restores.cancel(id, restore.id).catch(() => undefined);
      if (!cancelled) undo.push(() => restores.undo(id, { restore: restore.id }));
      throw new CodeTapError(
        "conflict",
        "The agent is at work, so its files were not restored. Stop it, or wait for it.",
      );
    }
    if (restore.canUndo) undo.push(() => restores.undo(id, { restore: restore.id }));
  }

  /** Resolves with anything that the user should be told. */
  async #launch(draft: Draft, { forked, first, made, told }: Makings): Promise<string | undefined> {
    const { db, creation, sessions, lifecycle, locks, records, queue, notes, clock } = this.#parts.core;
    const { planned, alias, fromUser } = draft;
    const { record, found } = planned;
    const { id, adapter } = record;
    if (forked) Object.assign(record, { conversationId: forked.id, conversationPath: forked.path, hasTurns: true });
    const announcement = await locks.withLock(id, () => {
      db.transaction(() => {
        // The history may have listed the new file already.
        const listed = forked && records.table.idOf({ adapter, conversationId: forked.id });
        if (listed) records.remove(listed);
        creation.create(record, { alias, first: first && { ...first, fromUser } });
        for (const { text, topic } of told) notes.add(id, text, topic);
        if (made) this.worktrees.keep(made.site);
      });
      draft.undo.push(() =>
        locks.withLock(id, () => {
          if (first) queue.cancelIfWaiting({ sessionId: id, id: "first" });
          records.remove(id);
        }),
      );
      return sessions.launchAsBefore({ ...planned, resume: forked?.id });
    });
    await poll(() => lifecycle.get(id)?.state !== "starting", START_MS, 20, clock);
    const { exit, lastTurn } = records.get(id);
    if (lifecycle.get(id) ?? lastTurn) return announcement;
    const cause = `${found.adapter.displayName} ended as it started. ${exit?.reason ?? "The session was closed."}`;
    throw new CodeTapError("agent_failed", cause);
  }
}

function refuseMistakes(
  { before, after, beforeItem, cwd, worktree, restore, force }: ForkBody,
  askedBy?: string,
): void {
  const refuse = (text: string): never => {
    throw new CodeTapError("bad_request", text);
  };
  const count = (...given: unknown[]): number => given.filter(Boolean).length;
  if (count(before, after, beforeItem) > 1)
    refuse("A fork has one point. Give only one of before, after and beforeItem.");
  if (count(cwd, worktree, restore) > 1)
    refuse("A worktree, another folder and a restore rule each other out. Choose one of them.");
  if (restore && !count(before, beforeItem)) refuse("Name the turn before which the files are to be restored.");
  if (force === true && !restore) refuse("Force applies only to a restore. Leave it out, or ask for a restore too.");
  if (askedBy && count(worktree, restore))
    throw new CodeTapError(
      "forbidden",
      "An agent cannot restore files or make a worktree with a fork. Start a task, or ask the user.",
    );
}

function unrecorded(fix: string): CodeTapError {
  return new CodeTapError(
    "not_found",
    `This session did not run that prompt under CodeTap, so its files were not recorded. ${fix}.`,
  );
}
