import { type Env, SESSION_VARIABLE } from "../../platform/home.ts";
import { environmentOf } from "../../platform/processes.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { ResumeBody, Settings, StartBody, Started } from "../../protocol/session.ts";
import { findAgentAgain } from "../agents/find-agent.ts";
import { OtherProvider, PROVIDER } from "../environment/providers.ts";
import type { Parts } from "../parts.ts";
import { type NewMessage, readMessage } from "../queue/message-text.ts";
import type { MessageRecord } from "../store/messages.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { Creation, Planned } from "./creation.ts";
import { folderToResume, modeToKeep } from "./launch-policy.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { LiveSession } from "../live/live-session.ts";
import { withoutEmpty } from "./modes.ts";
import { asFirstPrompt, missingOf } from "./records.ts";

const KEPT_BACK = "It would have gone to another provider or account, so this waits for you to send it";

/** What a feature settles about a session that it starts. `first` stands for the prompt. */
export interface Preset {
  record: Partial<SessionRecord>;
  first: Omit<NewMessage, "id">;
  /** The user wrote `first`. */
  fromUser?: boolean;
}

/** Starts, resumes, restarts and closes sessions. Every front end comes through here. */
export class Sessions {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;
  readonly #creation: Creation;
  /** The environments of sessions that were closed for being idle. They may hold keys, so they stay in memory. */
  readonly #idleEnvs = new Map<string, Env | undefined>();

  constructor(parts: Parts, lifecycle: Lifecycle, creation: Creation) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
    this.#creation = creation;
  }

  /** `parentId` is the session whose agent asks, if it is not the user. */
  start(body: StartBody, parentId?: string, preset?: Preset): Promise<Started> {
    if (body.id === undefined) return this.#start(body, parentId, preset);
    const alias = `start ${parentId ?? ""} ${body.id}`;
    return this.#parts.locks.withLock(alias, async () => {
      const known = this.#parts.records.table.find(alias);
      return known ? { sessionId: known.id } : this.#start(body, parentId, preset, alias);
    });
  }

  /** Makes a saved session live. A live session stays as it is. */
  async resume(body: ResumeBody, { despiteHold = false } = {}): Promise<Started> {
    const { records, agents, locks } = this.#parts;
    const { id, adapter } = records.get(body.sessionId);
    if (body.adapter !== undefined && agents.adapter(body.adapter).id !== adapter) {
      throw new CodeTapError(
        "bad_request",
        `That session is one of ${adapter}, not of ${body.adapter}. Leave the adapter out.`,
      );
    }
    return locks.withLock(id, async () => {
      if (await this.#lifecycle.retake(id)) return { sessionId: id };
      const record = records.get(id);
      record.cwd = folderToResume(record, body.cwd);
      record.isScripted = false;
      const planned = await this.#creation.planAgain(record, {
        caller: body.env,
        // A launch since then, as by a move, has left that environment behind.
        before: record.closedIdle ? this.#idleEnvs.get(id) : undefined,
        force: body.force,
        despiteHold,
        onSwitch: () =>
          this.resume(body, { despiteHold }).catch((error: unknown) => {
            this.#parts.queue.release(id, PROVIDER, messageOf(error));
            throw error;
          }),
      });
      this.#idleEnvs.delete(id);
      if (record.closedIdle) return started(id, await this.launchAsBefore(planned), planned.problem);
      record.chosen = { ...record.chosen, ...modeToKeep(planned.found.adapter, record) };
      return started(id, await this.#lifecycle.launch(planned), planned.problem);
    });
  }

  /** Ends the agent's process, even one that could not be taken over. The conversation stays. */
  async close(id: string): Promise<void> {
    const { id: sessionId } = this.#parts.records.get(id);
    const once = async (): Promise<LiveSession | void> =>
      this.#lifecycle.get(sessionId) ?? this.#lifecycle.stopUnreached(sessionId);
    // A launch may be under way, whose agent is the one to end.
    const live = await this.#parts.locks.withLock(sessionId, once);
    if (live) await this.#lifecycle.end(live);
  }

  /** The next message brings it back with the settings and the environment that it has now. */
  async closeIdle(sessionId: string): Promise<void> {
    const live = this.#lifecycle.get(sessionId);
    if (!live) return;
    live.record.closedIdle = true;
    this.#idleEnvs.set(sessionId, environmentBefore(live));
    await this.#lifecycle.end(live);
  }

  /**
   * Finds all that a new process needs while the old one still runs. The result stops that one, if there is one, does
   * `meanwhile`, and starts the new one with the same conversation, settings and environment. Call both under the
   * session's lock.
   */
  async prepareRestart(record: SessionRecord): Promise<(meanwhile?: () => Promise<void>) => Promise<void>> {
    const live = this.#lifecycle.get(record.id);
    const agent = await findAgentAgain(this.#parts, record, { before: environmentBefore(live), isLive: !!live });
    return (meanwhile) => {
      const relaunch = async (): Promise<void> => {
        await meanwhile?.();
        await this.launchAsBefore({ ...agent, record, resume: record.conversationId ?? undefined });
      };
      return live ? this.#lifecycle.replace(live, relaunch) : relaunch();
    };
  }

  /** For the user's own commands beside the agent: its variables, but not its token or its account. */
  async environmentOf(record: SessionRecord): Promise<Env> {
    const { environments, home } = this.#parts;
    const before = record.account ? undefined : environmentBefore(this.#lifecycle.get(record.id));
    const { env } = await environments.forLaunch(record.cwd, before?.PATH ? before : undefined);
    return { ...env, ...record.variables, CODETAP_HOME: home.root, [SESSION_VARIABLE]: record.id };
  }

  /** Resumes a saved session first, unless the message is for later. */
  async send(id: string, body: NewMessage, fromUser: boolean): Promise<MessageRecord> {
    const { records, outbox, queue, clock } = this.#parts;
    const { id: sessionId } = records.get(id);
    const known = outbox.find(sessionId, body.id);
    if (known) return known;
    readMessage(body, fromUser);
    if ((body.sendAt ?? 0) <= clock.now()) await this.wake(sessionId);
    else if (!this.#lifecycle.get(sessionId)) this.#keepForLater(records.get(sessionId));
    return queue.enqueue(sessionId, body, { fromUser });
  }

  /** For messages that are about to go. Resumes the session, unless a hold keeps it closed or the user must agree first. */
  async wake(sessionId: string): Promise<void> {
    const { queue } = this.#parts;
    if (queue.holdsOf(sessionId).some(({ keepsClosed }) => keepsClosed)) return;
    try {
      await this.resume({ sessionId });
    } catch (error) {
      if (!(error instanceof OtherProvider)) throw error;
      queue.hold(sessionId, { owner: PROVIDER, reason: "Waiting for a request to be answered", outlastsAgent: true });
      void error.answered.then((mayGoOn) => mayGoOn || queue.release(sessionId, PROVIDER, KEPT_BACK));
    }
  }

  /** Asks again what an earlier daemon asked about the provider of the messages that wait. */
  async askAgain(): Promise<void> {
    const { queue, outbox } = this.#parts;
    for (const id of queue.heldBy(PROVIDER)) {
      if (!outbox.hasPending(id)) queue.release(id, PROVIDER);
      else await this.wake(id).catch((error: unknown) => queue.release(id, PROVIDER, messageOf(error)));
    }
  }

  #keepForLater(record: SessionRecord): void {
    if (missingOf(record))
      throw new CodeTapError(
        "conflict",
        "That session's folder or file is gone, so it could not be resumed for a later message. Resume it first.",
      );
    // A session that the indexer has only found is not in the spare database, and is deleted with its file.
    this.#parts.records.table.save(record);
  }

  async #start(body: StartBody, parentId: string | undefined, preset?: Preset, alias?: string): Promise<Started> {
    const { records, queue, locks } = this.#parts;
    const fromUser = !parentId && (!preset || preset.fromUser === true);
    const prompt = preset?.first ?? (body.prompt?.trim() ? readMessage({ text: body.prompt }, fromUser) : undefined);
    const firstPrompt = prompt?.as === "text" ? asFirstPrompt(prompt.text) : null;
    const planned = await this.#creation.plan(body, parentId, { firstPrompt, ...preset?.record });
    const { id } = planned.record;
    return locks.withLock(id, async () => {
      this.#creation.create(planned.record, { alias, first: prompt && { ...prompt, fromUser } });
      try {
        return started(id, await this.#lifecycle.launch(planned), planned.problem);
      } catch (error) {
        queue.cancelIfWaiting({ sessionId: id, id: "first" });
        records.remove(id);
        throw error;
      }
    });
  }

  /**
   * With the model, effort and mode that the agent last had, also those that were chosen at the desk. Call it under the
   * session's lock.
   */
  async launchAsBefore(planned: Planned): Promise<string | undefined> {
    const { record } = planned;
    const { capabilities, settings } = planned.found.adapter;
    const now = { ...record.chosen, ...record.current };
    if (!settings?.areRemembered && now.model === record.chosenModelShown) now.model = record.chosen.model ?? now.model;
    if (!capabilities.modes.includes(now.permissionMode ?? "")) now.permissionMode = undefined;
    // A setting that the user never chose is passed to this launch only, and is not stored as their choice.
    const chosen: Settings = withoutEmpty({
      model: record.chosen.model && now.model,
      effort: record.chosen.effort && now.effort,
      permissionMode: record.chosen.permissionMode && now.permissionMode,
    });
    record.chosen = settings?.areRemembered ? chosen : withoutEmpty(now);
    try {
      return await this.#lifecycle.launch(planned);
    } finally {
      record.chosen = chosen;
      this.#lifecycle.get(record.id)?.changed();
    }
  }
}

/** An environment is never stored, so only the process itself knows the one that an earlier daemon gave it. */
function environmentBefore(live: LiveSession | undefined): Env | undefined {
  return live?.running.isInherited ? environmentOf(live.pid) : live?.running.launch.env;
}

function started(sessionId: string, ...notes: (string | undefined)[]): Started {
  return { sessionId, announcement: notes.filter(Boolean).join(" ") || undefined };
}
