// A move closes the agent and changes the session's record. It takes that back if the new agent does not start.
import { hasFacet } from "../../agents/facets.ts";
import type { ForkedConversation } from "../../agents/shared/fork.ts";
import { type CoreApi, inHomeOf, modeForChild, type Planned, PROVIDER, type SessionRecord } from "../../core/api.ts";
import { poll } from "../../platform/async.ts";
import { adapterConfig } from "../../platform/config.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import type { ChangedFile } from "../../protocol/changes.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { MoveBody, MovePlan, MoveTarget } from "../../protocol/move.ts";
import type { Session, Settings } from "../../protocol/session.ts";
import { WorkFolder } from "../changes/work-folder.ts";
import type { CheckpointDiffs } from "../checkpoints/diffs.ts";
import { deleteConversation, OpenConversation } from "../forks/conversation.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { isTrusted } from "../worktrees/trust.ts";
import { gather, handoverText } from "./handover.ts";
import { switchOver } from "./switch.ts";
import { isWhere, type Targets } from "./targets.ts";

const HOLD = { owner: "move", reason: "Waiting for the session to move", outlastsAgent: true, keepsClosed: true };
/** An agent that is still starting by then counts as started. The app waits only a little longer. */
const START_MS = 20_000;

export interface MoveParts {
  core: CoreApi;
  targets: Targets;
  diffs: CheckpointDiffs;
  tasks: Pick<Tasks, "aside">;
}

/** Lets a session go on with another agent or account. */
export class Moves {
  readonly targets: Targets;
  readonly #parts: MoveParts;

  constructor(parts: MoveParts) {
    this.#parts = parts;
    this.targets = parts.targets;
  }

  /** A move that a crash cut off is stored whole or not at all. Call it before the waits for limits are taken up. */
  start(): void {
    const { queue, records, resets } = this.#parts.core;
    for (const id of queue.heldBy(HOLD.owner)) {
      const movedAt = records.get(id).moves?.at(-1)?.at ?? -1;
      if (movedAt >= (resets.of(id)?.shown.since ?? Infinity)) resets.goOnNow(id);
    }
  }

  /** Gives each such session the agent that its record names. Call it once the agents that still run have been found. */
  resume(): void {
    const { queue, locks, log } = this.#parts.core;
    for (const id of queue.heldBy(HOLD.owner))
      locks
        .withLock(`move ${id}`, async () => {
          if (!queue.heldBy(HOLD.owner).includes(id)) return;
          await this.#bringBack(id);
          queue.release(id, HOLD.owner);
        })
        .catch((err: unknown) => log.warn({ err, sessionId: id }, "Could not finish a move"));
  }

  /** Resolves once no move has the session between two agents. */
  async settled(id: string): Promise<void> {
    const { queue, locks } = this.#parts.core;
    if (queue.heldBy(HOLD.owner).includes(id)) await locks.withLock(`move ${id}`, () => undefined);
  }

  async plan(id: string, target: MoveTarget): Promise<MovePlan> {
    const old = this.#parts.core.records.get(id);
    const planned = await this.#planLaunch(old, target);
    const { adapter, account, chosen } = planned.record;
    return {
      adapter,
      account,
      permissionMode: chosen.permissionMode,
      handover: this.#carries(old, planned) ? undefined : await this.#handover(old),
      needsTrust: !(await this.#mayStart(planned)),
      warnings: await this.costs(id, adapter),
    };
  }

  /** What a move to this agent would lose, as sentences for the user. */
  async costs(id: string, adapterId: string): Promise<string[]> {
    const { records, lifecycle, agents } = this.#parts.core;
    const { adapter, agentArgs } = records.get(id);
    const ofRestart = (await lifecycle.get(id)?.restartWarnings()) ?? [];
    const costs = ofRestart.map((text) => text.replace(/^The restart/, "The move"));
    // Those arguments may be what keeps the agent from a tool or a folder.
    if (adapter !== adapterId && agentArgs.length > 0)
      costs.push(`The arguments that you gave ${agents.adapter(adapter).displayName} will no longer apply.`);
    return costs;
  }

  /** Resolves once the new agent has started. Work that a limit had stopped then goes on at once. */
  move(id: string, body: MoveBody, isAutomatic?: true): Promise<Session> {
    const { core, tasks } = this.#parts;
    const { locks, queue, resets, catalog, clock } = core;
    return locks.withLock(`move ${id}`, async () => {
      // A trim or a restore that has waited for the turn's end is over in a moment.
      const isClear = (): boolean => catalog.isAtWork(id) || (this.#otherWork(id)?.keepsClosed ?? !this.#otherWork(id));
      await poll(isClear, START_MS, 50, clock);
      const planned = await this.#planLaunch(core.records.get(id), body);
      await this.#refuseIfUnfit(planned);
      await tasks.aside(id, async () => {
        this.#refuseIfBusy(id);
        queue.hold(id, HOLD);
        try {
          await this.#replace(id, planned, body, isAutomatic);
          resets.goOnNow(id);
        } finally {
          queue.release(id, HOLD.owner);
        }
      });
      return catalog.session(id);
    });
  }

  async #replace(id: string, planned: Planned, { force }: MoveBody, isAutomatic?: true): Promise<void> {
    const { lifecycle, sessions } = this.#parts.core;
    const live = lifecycle.get(id);
    const warnings = force ? [] : await this.costs(id, planned.record.adapter);
    if (warnings.length > 0)
      throw new CodeTapError("needs_consent", `${warnings.join(" ")} To move all the same, force it.`);
    this.#refuseIfBusy(id);
    // Close the agent first, which also ends its own timers. Closed as idle, it can be resumed exactly as it was.
    await sessions.closeIdle(id);
    const undo: (() => unknown)[] = [];
    try {
      await this.#launch(id, planned, undo, isAutomatic);
    } catch (error) {
      await sessions.close(id);
      for (const step of undo.toReversed()) await step();
      if (live) await this.#bringBack(id);
      const code = error instanceof CodeTapError ? error.code : "agent_failed";
      throw new CodeTapError(code, `The session was not moved. ${messageOf(error)}`, { cause: error });
    }
  }

  async #bringBack(id: string): Promise<void> {
    const { sessions, log } = this.#parts.core;
    await sessions
      .resume({ sessionId: id, force: true }, { despiteHold: true })
      .catch((err: unknown) => log.warn({ err, sessionId: id }, "Could not resume after a move that did not end"));
  }

  async #launch(id: string, planned: Planned, undo: (() => unknown)[], isAutomatic?: true): Promise<void> {
    const { core } = this.#parts;
    const { records, locks, lifecycle, clock } = core;
    await locks.withLock(id, async () => {
      if (lifecycle.isLaunched(id)) throw new CodeTapError("conflict", "Its agent was restarted meanwhile. Try again.");
      const old = records.get(id);
      const carried = this.#carries(old, planned) ? await this.#carry(old, planned) : undefined;
      if (carried) undo.push(() => deleteConversation(carried));
      const handover = carried ? undefined : await this.#handover(old);
      const switched = switchOver(core, old, { fresh: planned.record, carried, handover, isAutomatic });
      undo.push(() => locks.withLock(id, switched.undo));
      await lifecycle.launch({ ...planned, record: switched.record, resume: carried?.id });
    });
    await poll(() => lifecycle.get(id)?.state !== "starting", START_MS, 20, clock);
    if (lifecycle.get(id)) return;
    const why = records.get(id).exit?.reason ?? "The session was closed.";
    throw new CodeTapError("agent_failed", `${planned.found.adapter.displayName} ended as it started. ${why}`);
  }

  /** Plans the launch as for a new session of the target, in a mode that gives no more rights. */
  async #planLaunch(old: SessionRecord, given: MoveBody): Promise<Planned> {
    const { agents, creation, accounts } = this.#parts.core;
    if (old.reviewOf) throw new CodeTapError("unsupported", "A review cannot move. Start another with that agent.");
    if (given.adapter === undefined && given.account === undefined)
      throw new CodeTapError("bad_request", "Say where to: an agent, an account, or both.");
    const wish = this.targets.resolve({ ...given, cwd: old.cwd, fallback: old.fallback }, old);
    const isOwn = wish.account === DEFAULT_ACCOUNT || accounts.namesOf(old.adapter).includes(wish.account ?? "");
    const adapter = agents.adapter(wish.adapter ?? (isOwn ? undefined : accounts.ownerOf(wish.account)) ?? old.adapter);
    const now = { ...old.chosen, ...old.current };
    const parent = { modes: agents.adapter(old.adapter).capabilities.modes, mode: now.permissionMode };
    const isSame = adapter.id === old.adapter;
    const isKnown = isSame && parent.modes.includes(parent.mode ?? "");
    const settings: Settings = isSame ? { model: old.chosen.model, effort: old.chosen.effort } : {};
    try {
      settings.permissionMode = isKnown ? parent.mode : modeForChild(adapter, parent);
    } catch {
      const cause = `${adapter.displayName} has no mode as careful as this session's`;
      throw new CodeTapError("forbidden", `${cause}, and a move never gives more rights. Change the mode first.`);
    }
    const { account, model = settings.model, env } = wish;
    const trust = wish.trust ?? old.trust;
    const planned = await creation.plan(
      { ...settings, cwd: old.cwd, adapter: adapter.id, account, model, env, trust },
      undefined,
      {},
      old.id,
    );
    if (isWhere(old, { adapter: adapter.id, account: planned.record.account ?? DEFAULT_ACCOUNT }))
      throw new CodeTapError(
        "conflict",
        `The session is with ${this.targets.name(old)} already. Name another agent or account.`,
      );
    return planned;
  }

  /** A worktree of ours counts as trusted where its project is. */
  async #mayStart({ record, found: { adapter }, env }: Planned): Promise<boolean> {
    const home = inHomeOf(adapter, record, env);
    if (record.trust || !adapter.trust || (await adapter.trust.has({ cwd: record.cwd, env: home }))) return true;
    const isOurs = record.cwd.startsWith(this.#parts.core.home.root) && record.project !== record.cwd;
    return (record.trust = isOurs && (await isTrusted(adapter, record.cwd, home)));
  }

  /**
   * An untrusted folder or a missing sign-in would leave the session at a dialog of the new agent, with the old one
   * gone.
   */
  async #refuseIfUnfit(planned: Planned): Promise<void> {
    const { record, found, env } = planned;
    const name = this.targets.name(record);
    if (!(await this.#mayStart(planned)))
      throw new CodeTapError("untrusted_folder", `${name} does not trust ${record.cwd}. To move there, trust it.`);
    const signIn = await found.adapter.signIn?.check({ binary: found.binary, cwd: record.cwd, env });
    if (signIn?.signedIn === false) throw new CodeTapError("not_signed_in", `${name} is not signed in. ${signIn.fix}`);
  }

  #refuseIfBusy(id: string): void {
    const { catalog, lifecycle } = this.#parts.core;
    if (lifecycle.get(id)?.isByHand)
      throw new CodeTapError(
        "conflict",
        "That agent was started by hand. Quit it in its terminal, then move the session.",
      );
    if (catalog.isAtWork(id))
      throw new CodeTapError("conflict", "A session moves between turns. Wait for this one to end, or stop it.");
    const hold = this.#otherWork(id);
    if (hold) throw new CodeTapError("conflict", `${hold.reason}. Move the session after that.`);
  }

  /** The hold of a feature that has the session's agent or files in hand. */
  #otherWork(id: string): { reason: string; keepsClosed?: boolean } | undefined {
    const holds = this.#parts.core.queue.holdsOf(id);
    return holds.find(
      ({ owner, scope, at, wait }) => !(scope ?? at ?? wait) && ![HOLD.owner, PROVIDER].includes(owner),
    );
  }

  #carries(old: SessionRecord, { found: { adapter } }: Planned): boolean {
    return adapter.id === old.adapter && adapter.fork !== undefined && old.conversationPath !== undefined;
  }

  /** A copy in the other account's home. Undefined if the agent would not go on with it. */
  async #carry(old: SessionRecord, { record, found, env }: Planned): Promise<ForkedConversation | undefined> {
    const { adapter, binary } = found;
    if (!hasFacet("fork")(adapter)) return undefined;
    const extraArgs = [...adapterConfig(this.#parts.core.config, adapter.id).extraArgs, ...old.agentArgs];
    const conversation = new OpenConversation(adapter, old);
    try {
      const target = { binary, cwd: old.cwd, env: inHomeOf(adapter, record, env), extraArgs, changesAccount: true };
      return await conversation.fork((await conversation.cuts()).whole, target);
    } finally {
      conversation.close();
    }
  }

  async #handover(old: SessionRecord): Promise<string | undefined> {
    const { core } = this.#parts;
    const [material, files] = await Promise.all([gather(core, old.id), this.#changedFiles(old)]);
    return handoverText(core.agents.adapter(old.adapter).displayName, material, files);
  }

  /** Since the session began, or with no checkpoint, since the last commit. */
  async #changedFiles({ id, cwd }: SessionRecord): Promise<ChangedFile[]> {
    const { core, diffs } = this.#parts;
    const uncommitted = async (): Promise<{ files: ChangedFile[] }> =>
      (await WorkFolder.open(cwd, await core.environments.recent(), core.home.root)).changes();
    return (
      await diffs
        .changes(id, { since: "session" })
        .catch(uncommitted)
        .catch(() => ({ files: [] }))
    ).files;
  }
}
