import type { Adapter } from "../../agents/adapter.ts";
import type { Config } from "../../platform/config-file.ts";
import { realFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Settings, StartBody } from "../../protocol/session.ts";
import type { FoundAgent } from "../agents/agents.ts";
import { findAgent, findAgentAgain, foreseeAgent, type LaunchAgain } from "../agents/find-agent.ts";
import { homeVariablesOf } from "../environment/home-variables.ts";
import type { Parts } from "../parts.ts";
import type { NewMessage } from "../queue/message-text.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { UNFOLLOWED } from "../tools/calling-agent.ts";
import { conversationToResume } from "./launch-policy.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { modeForChild, normalSettings, staysReadOnly } from "./modes.ts";
import { movesOfCopy } from "./moved-timeline.ts";
import { newRecord } from "./records.ts";

/** All that a launch needs. Nothing of it has happened yet. */
export interface Planned {
  record: SessionRecord;
  found: FoundAgent;
  env: Env;
  /** The conversation to go on with. */
  resume?: string;
  /** Why the profile's or the folder's variables are missing. */
  problem?: string;
}

export interface Extras {
  /** Another name by which the session is found. */
  alias?: string;
  /** Its first message, for a session that is launched at once. */
  first?: Omit<NewMessage, "id"> & { fromUser: boolean };
}

/** Sessions that count towards their parent's fan-out by a feature's own rule, live or not. */
type Counted = () => { id: string; parentId?: string; counts: boolean }[];

/** The one way in which a session comes to be: for the user, a script, a task or another agent. */
export class Creation {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;
  #counted: Counted = () => [];

  constructor(parts: Parts, lifecycle: Lifecycle) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
  }

  /**
   * Finds the agent, its environment and its settings. `parentId` is the session whose agent asks, if it is not the user.
   * `relativeId` is a session that the user has named, which they can do from a shell in any project.
   */
  async plan(
    body: StartBody,
    parentId: string | undefined,
    preset: Partial<SessionRecord> = {},
    relativeId = preset.reviewOf,
  ): Promise<Planned> {
    const { agents, records, clock } = this.#parts;
    if (body.adapter !== undefined) agents.adapter(body.adapter);
    const cwd = realFolder(body.cwd);
    // An agent's environment holds what its own launch was granted, such as trust, which its child must not inherit.
    const caller = parentId ? undefined : body.env;
    const relative = records.table.find(parentId ?? relativeId ?? "");
    const launch = { cwd, caller, relative, account: body.account, isByAgent: parentId !== undefined };
    const { found, env, account, provider, problem } = await findAgent(this.#parts, body.adapter, launch);
    const { adapter } = found;
    const chosen = normalSettings(adapter, body);
    if (parentId) chosen.permissionMode = this.modeUnder(parentId, adapter, { ...body, ...chosen });
    const record = newRecord({
      adapter: adapter.id,
      account,
      cwd,
      chosen,
      parentId,
      trust: body.trust ?? false,
      agentArgs: body.agentArgs ?? [],
      homeVariables: homeVariablesOf(adapter, env),
      provider,
      modifiedAt: clock.now(),
      isScripted: false,
      ...preset,
    });
    return { record, found, env, problem };
  }

  /**
   * For a session that is to get the conversation of `original`, and is launched as that was. It has no more rights than
   * the original unless the user asks, and never more than the agent of `askedBy`.
   */
  async planFork(original: SessionRecord, body: StartBody, askedBy: string | undefined): Promise<Planned> {
    const { agents, providers, clock } = this.#parts;
    const adapter = agents.adapter(original.adapter);
    const { reviewOf } = original;
    if (body.adapter !== undefined && agents.adapter(body.adapter) !== adapter)
      throw new CodeTapError(
        "bad_request",
        `A fork stays with its agent, which is ${adapter.displayName}. Leave the adapter out.`,
      );
    if (reviewOf && (body.permissionMode || body.agentArgs?.length)) throw staysReadOnly();
    const given = normalSettings(adapter, body);
    if (askedBy && !reviewOf) {
      const theirs = askedBy === original.id ? {} : { ...original.chosen, ...original.current };
      const { permissionMode } = { ...theirs, ...given };
      given.permissionMode = this.modeUnder(askedBy, adapter, { ...body, permissionMode });
    }
    const cwd = realFolder(body.cwd);
    // A running agent may be all that still has its key.
    const live = this.#lifecycle.get(original.id);
    if (live) await providers.pin(adapter, { env: live.running.launch.env, isOwn: true });
    const ofOriginal = original.account ?? DEFAULT_ACCOUNT;
    if (askedBy && (body.account ?? ofOriginal) !== ofOriginal)
      throw new CodeTapError("forbidden", "An agent cannot take a conversation to another account. Ask the user to.");
    const { found, env, account, provider, problem } = await findAgent(this.#parts, adapter.id, {
      cwd,
      caller: askedBy ? undefined : body.env,
      account: body.account ?? ofOriginal,
      isByAgent: askedBy !== undefined,
      relative: original,
      isFork: true,
    });
    const homeVariables = account === original.account ? original.homeVariables : {};
    const record = newRecord({
      adapter: adapter.id,
      cwd,
      account,
      isScripted: false,
      chosen: { ...original.chosen, ...given },
      current: { ...original.current, ...given },
      chosenModelShown: given.model ? undefined : original.chosenModelShown,
      parentId: askedBy ?? original.parentId,
      reviewOf,
      moves: movesOfCopy(original),
      trust: !askedBy && (body.trust ?? (original.trust && cwd === original.cwd)),
      agentArgs: askedBy ? [] : body.agentArgs?.length ? body.agentArgs : original.agentArgs,
      homeVariables: homeVariables.HOME ? homeVariables : { ...homeVariablesOf(adapter, env), ...homeVariables },
      provider,
      modifiedAt: clock.now(),
    });
    return { record, found, env, problem };
  }

  /**
   * For a saved session that goes on. Call it under the session's lock. It throws `OtherProvider`, and asks the user,
   * before the conversation goes elsewhere.
   */
  async planAgain(
    record: SessionRecord,
    { force, despiteHold, ...again }: Omit<LaunchAgain, "isLive"> & { force?: boolean; despiteHold?: boolean },
  ): Promise<Planned> {
    const hold = despiteHold ? undefined : this.#parts.queue.holdsOf(record.id).find(({ keepsClosed }) => keepsClosed);
    if (hold)
      throw new CodeTapError("conflict", `${hold.reason}. \`codetap task show ${record.id.slice(0, 8)}\` says more.`);
    record.project = locate(record.cwd).project.path;
    const { found, env, problem } = await findAgentAgain(this.#parts, record, { ...again, isLive: false });
    const resume = await conversationToResume(this.#parts, this.#lifecycle, found.adapter, record, env, force);
    return { record, found, env, resume, problem };
  }

  /** The agent and the environment that a session's next launch would get, with its own provider where that is known. */
  environmentFor(record: SessionRecord, caller?: Env): Promise<Pick<Planned, "found" | "env">> {
    return foreseeAgent(this.#parts, record, caller);
  }

  /** Stores it in one step, so that a retry after a crash finds the session with its prompt. */
  create(record: SessionRecord, { alias, first }: Extras = {}): void {
    const { db, records, queue } = this.#parts;
    if (record.parentId) this.#refuseIfTooMany(record.parentId);
    db.transaction(() => {
      records.table.save(record);
      if (record.labels.name) records.table.label(record.id, record.labels);
      if (alias) records.table.addAlias(alias, record.id);
      if (first) queue.add(record.id, { id: "first", ...first }, first);
    });
  }

  countAlso(counted: Counted): void {
    this.#counted = counted;
  }

  /** The mode of a session that the agent of `parentId` starts or goes on with. */
  modeUnder(
    parentId: string,
    child: Adapter,
    body: Settings & Pick<StartBody, "trust" | "agentArgs">,
  ): string | undefined {
    if (body.trust || body.agentArgs?.length)
      throw new CodeTapError(
        "forbidden",
        "An agent cannot trust a folder or pass arguments to another agent. Ask the user to.",
      );
    const parent = parentId === UNFOLLOWED ? undefined : this.#lifecycle.get(this.#parts.records.get(parentId).id);
    if (!parent && parentId !== UNFOLLOWED) throw new CodeTapError("not_live", "The session that asks has ended.");
    const { permissionMode: mode } = { ...parent?.record.chosen, ...parent?.record.current };
    return modeForChild(child, { modes: parent?.adapter.capabilities.modes ?? [], mode }, body.permissionMode);
  }

  /** Keeps agents that start agents from doing so without end. */
  #refuseIfTooMany(parentId: string): void {
    const { store, config } = this.#parts;
    const { depth, fanOut } = config.tasks;
    let above: string | undefined = parentId;
    for (let level = 0; level < depth && above !== undefined; level++) above = store.sessions.find(above)?.parentId;
    if (above !== undefined)
      throw new CodeTapError(
        "forbidden",
        `Agents may start agents only ${depth} level(s) deep (tasks.depth in CodeTap's config). Do the work yourself.`,
      );
    const live = this.#lifecycle
      .all()
      .map(({ record }) => ({ id: record.id, parentId: record.parentId, counts: true }));
    const all = new Map([...live, ...this.#counted()].map((one) => [one.id, one]));
    if ([...all.values()].filter((one) => one.parentId === parentId && one.counts).length >= fanOut)
      throw tooMany(config);
  }
}

export function tooMany({ tasks: { fanOut } }: Config): CodeTapError {
  return new CodeTapError(
    "forbidden",
    `An agent may have ${fanOut} session(s) and unlanded task(s) at once (tasks.fanOut in CodeTap's config). Close or remove one first.`,
  );
}
