import { setTimeout as sleep } from "node:timers/promises";
import { notOurTerminal } from "../adapters/shared/requests.ts";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import type { Answer } from "../protocol/request.ts";
import { plainText } from "../protocol/text.ts";
import type { Choices, KeysBody, ResumeBody, Session, Settings, StartBody, Started } from "../protocol/session.ts";
import type { MessageRecord } from "../store/messages.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { poll } from "../system/async.ts";
import { realFolder } from "../system/folders.ts";
import { locate } from "../system/git.ts";
import type { Env } from "../system/home.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { UNFOLLOWED } from "./calling-agent.ts";
import type { Core } from "./core.ts";
import { findAgent, findAgentAgain } from "./find-agent.ts";
import { conversationToResume, folderToResume, modeToKeep, modeUnder } from "./launch-policy.ts";
import type { Parent } from "./launch-policy.ts";
import { homeVariablesOf } from "./launcher.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { refuseIfTooMany } from "./limits.ts";
import type { LiveSession } from "./live-session.ts";
import { normalSettings, settingsFor, staysReadOnly } from "./modes.ts";
import { readMessage } from "./outbox.ts";
import type { NewMessage } from "./outbox.ts";
import { OtherProvider } from "./providers.ts";
import { asFirstPrompt, newRecord } from "./records.ts";
import { environmentBefore, launchAsBefore } from "./restart.ts";

const REPORT_MS = 2000;
const TYPING_PAUSE_MS = 200;
const KEPT_BACK = "It would have gone to another provider or account, so this waits for you to send it";

/** What a feature settles about a session that it starts. `first` stands for the prompt, and is not the user's word. */
export interface Preset {
  record: Partial<SessionRecord>;
  first: Omit<NewMessage, "id">;
}

/** What users, scripts and agents can do to sessions. Every front end comes through here. */
export class Sessions {
  readonly #core: Core;
  readonly #lifecycle: Lifecycle;
  /** Of sessions that were closed for being idle. An environment is never stored. */
  readonly #idleEnvs = new Map<string, Env | undefined>();

  constructor(core: Core, lifecycle: Lifecycle) {
    this.#core = core;
    this.#lifecycle = lifecycle;
  }

  /** `parentId` is the session whose agent asks, if it is not the user. */
  start(body: StartBody, parentId?: string, preset?: Preset): Promise<Started> {
    if (body.id === undefined) return this.#start(body, parentId, preset);
    const alias = `start ${parentId ?? ""} ${body.id}`;
    return this.#lifecycle.inTurn(alias, async () => {
      const known = this.#core.records.table.find(alias);
      return known ? { sessionId: known.id } : this.#start(body, parentId, preset, alias);
    });
  }

  /** A live session stays as it is. */
  async resume(body: ResumeBody, { despiteHold = false } = {}): Promise<Started> {
    const { records } = this.#core;
    const { id, adapter } = records.get(body.sessionId);
    if (body.adapter !== undefined && this.#core.agents.adapter(body.adapter).id !== adapter) {
      throw new CodeTapError(
        "bad_request",
        `That session is one of ${adapter}, not of ${body.adapter}. Leave the adapter out.`,
      );
    }
    return this.#lifecycle.inTurn(id, async () => {
      if (this.#lifecycle.get(id) ?? (await this.#lifecycle.retake(id))) return { sessionId: id };
      if (!despiteHold) this.refuseIfHeld(id);
      const record = records.get(id);
      record.cwd = folderToResume(record, body.cwd);
      record.project = locate(record.cwd).project.path;
      const { found, env, problem } = await findAgentAgain(this.#core, record, {
        caller: body.env,
        before: this.#idleEnvs.get(id),
        isLive: false,
        onSwitch: () => this.resume(body, { despiteHold }),
      });
      const conversationId = await conversationToResume(
        this.#core,
        this.#lifecycle,
        found.adapter,
        record,
        env,
        body.force,
      );
      this.#idleEnvs.delete(id);
      if (record.closedIdle)
        return started(id, await launchAsBefore(this.#lifecycle, record, found, env, conversationId), problem);
      record.chosen = { ...record.chosen, ...modeToKeep(found.adapter, record) };
      return started(id, await this.#lifecycle.launch(record, found, env, conversationId), problem);
    });
  }

  /** Asks again what an earlier daemon asked about the provider of the messages that wait. */
  async recover(): Promise<void> {
    const { outbox, records } = this.#core;
    const waiting = new Set(outbox.unsettled().flatMap(({ sessionId, held }) => (held ? [] : sessionId)));
    for (const id of [...waiting].filter((one) => records.table.find(one)?.awaitsProvider))
      await this.#resumeOrAsk(id).catch((error: unknown) => this.#hold(id, messageOf(error)));
  }

  /** The conversation stays. */
  async close(id: string): Promise<void> {
    const { id: sessionId } = this.#core.records.get(id);
    const live = await this.#lifecycle.inTurn(sessionId, async () => this.#lifecycle.get(sessionId));
    if (live) await this.#lifecycle.end(live);
  }

  /** The next message brings it back with the settings and the environment that it has now. */
  closeIdle(live: LiveSession): Promise<void> {
    live.record.closedIdle = true;
    this.#idleEnvs.set(live.record.id, environmentBefore(live));
    return this.#lifecycle.end(live);
  }

  /** Resumes a saved session first. */
  async send(id: string, body: NewMessage, fromUser: boolean): Promise<MessageRecord> {
    const { records, outbox } = this.#core;
    const { id: sessionId } = records.get(id);
    const known = outbox.find(sessionId, body.id);
    if (known) return known;
    readMessage(body, fromUser);
    const reason = this.#lifecycle.get(sessionId) ? undefined : this.#lifecycle.holds.get(sessionId);
    if (reason) return outbox.update(outbox.add(sessionId, body, { fromUser }), { reason });
    const wait = await this.#resumeOrAsk(sessionId);
    const message = outbox.add(sessionId, body, { fromUser });
    if (wait) return outbox.update(message, { reason: wait });
    return this.#afterPump(sessionId, body.id);
  }

  /** Ahead of the queue, and of the running turn. */
  async sendNow(id: string, messageId: string): Promise<MessageRecord> {
    const { sessionId } = this.#core.outbox.get(this.#core.records.get(id).id, messageId);
    const reason = await this.#resumeOrAsk(sessionId);
    const message = this.#core.outbox.promote(sessionId, messageId);
    if (reason) return this.#core.outbox.update(message, { reason });
    if (this.live(sessionId).isInTurn) await this.interrupt(sessionId);
    return this.#afterPump(sessionId, messageId);
  }

  async answer(requestId: string, answer: Answer): Promise<void> {
    const { inbox, outbox } = this.#core;
    const live = this.#lifecycle.get(inbox.sessionOf(requestId) ?? "");
    const id = `answer-${requestId}`;
    const queue = (sessionId: string, text: string): void =>
      outbox.backlog.add(id, () => outbox.add(sessionId, { id, text, as: "text" }, { fromUser: false, first: true }));
    await inbox.answer(requestId, answer, queue).finally(() => live?.changed());
  }

  async interrupt(id: string): Promise<void> {
    const live = this.live(id);
    // A stop right after a send must find the turn that the send starts.
    await poll(() => live.isInTurn || !live.courier.expectsTurn, REPORT_MS);
    await live.driver.interrupt();
  }

  async choices(id: string): Promise<Choices> {
    const { driver, record } = this.live(id);
    return { ...(await driver.choices()), ...(record.reviewOf && { modes: [] }) };
  }

  async configure(id: string, given: Settings): Promise<Session> {
    const live = this.live(id);
    const { record, running } = live;
    if (record.reviewOf && given.permissionMode) throw staysReadOnly();
    const wanted = normalSettings(running.adapter, given);
    const passed = settingsFor(running.adapter, wanted);
    const before = { ...record.current };
    if (Object.keys(passed).length > 0) await live.driver.configure(passed);
    record.chosen = { ...record.chosen, ...wanted };
    // The agent reports the change in its own time, and may give a model another name.
    const isReported = (key: keyof Settings): boolean =>
      !passed[key] || record.current[key] === passed[key] || record.current[key] !== before[key];
    await poll(() => (["model", "effort", "permissionMode"] as const).every(isReported), REPORT_MS);
    if (passed.model) record.chosenModelShown = record.current.model;
    live.changed();
    return live.describe();
  }

  /** The user's own keys, pressed while looking at the screen, so nothing guards them. */
  async pressKeys(id: string, { text, keys = [] }: KeysBody): Promise<void> {
    const terminal = this.terminal(id);
    if (text) await terminal.type(plainText(text));
    // An agent takes a key that follows text too closely as part of a paste.
    if (text && keys.length > 0) await sleep(TYPING_PAUSE_MS);
    if (keys.length > 0) await terminal.press(...keys);
  }

  terminal(id: string): Terminal {
    const { terminal, headless } = this.live(id).running;
    if (headless)
      throw new CodeTapError(
        "conflict",
        "A script's turn is running there, with no terminal. Wait for it to end, or stop it.",
      );
    if (!terminal) throw notOurTerminal();
    return terminal;
  }

  live(id: string): LiveSession {
    const live = this.#lifecycle.get(this.#core.records.get(id).id);
    if (!live)
      throw new CodeTapError("not_live", `That session is not running. Resume it: \`codetap --resume ${id}\`.`);
    return live;
  }

  parent(id: string): Parent {
    return id === UNFOLLOWED ? id : this.live(id);
  }

  refuseIfHeld(sessionId: string): void {
    const reason = this.#lifecycle.holds.get(sessionId);
    if (reason)
      throw new CodeTapError("conflict", `${reason}. \`codetap task show ${sessionId.slice(0, 8)}\` says more.`);
  }

  async #start(body: StartBody, parentId: string | undefined, preset?: Preset, alias?: string): Promise<Started> {
    const { records, outbox, agents, store } = this.#core;
    if (body.adapter !== undefined) agents.adapter(body.adapter);
    const cwd = realFolder(body.cwd);
    const fromUser = !parentId && !preset;
    const prompt = preset?.first ?? (body.prompt?.trim() ? readMessage({ text: body.prompt }, fromUser) : undefined);
    // An agent's environment holds what its own launch was granted, such as trust, which its child must not inherit.
    const caller = parentId ? undefined : body.env;
    const relative = records.table.find(parentId ?? preset?.record.reviewOf ?? "");
    const { found, env, provider, problem } = await findAgent(this.#core, body.adapter, { cwd, caller, relative });
    const chosen = normalSettings(found.adapter, body);
    if (parentId) chosen.permissionMode = modeUnder(this.parent(parentId), body, chosen.permissionMode);
    if (parentId) refuseIfTooMany(this.#core, this.#lifecycle, parentId);
    const record = newRecord({
      ...{
        adapter: found.adapter.id,
        cwd,
        chosen,
        parentId,
        trust: body.trust ?? false,
        agentArgs: body.agentArgs ?? [],
      },
      firstPrompt: prompt?.as === "text" ? asFirstPrompt(prompt.text) : null,
      homeVariables: homeVariablesOf(found.adapter, env),
      provider,
      ...preset?.record,
    });
    return this.#lifecycle.inTurn(record.id, async () => {
      // Stored together, so that a retry after a crash finds the session with its prompt.
      store.db.transaction(() => {
        records.table.save(record);
        if (record.labels.name) records.table.label(record.id, record.labels);
        if (alias) records.table.addAlias(alias, record.id);
        if (prompt) outbox.add(record.id, { id: "first", ...prompt }, { fromUser });
      });
      try {
        return started(record.id, await this.#lifecycle.launch(record, found, env), problem);
      } catch (error) {
        if (prompt) outbox.cancel(record.id, "first");
        records.table.remove(record.id);
        this.#core.hub.publish({ type: "session.removed", sessionId: record.id });
        throw error;
      }
    });
  }

  /** For a message that is about to be queued. Gives what it must wait for, if the session cannot be resumed unasked. */
  async #resumeOrAsk(sessionId: string): Promise<string | undefined> {
    try {
      await this.resume({ sessionId });
      return undefined;
    } catch (error) {
      if (!(error instanceof OtherProvider)) throw error;
      const { records } = this.#core;
      records.table.save({ ...records.get(sessionId), awaitsProvider: true });
      void error.answered.then((mayGoOn) => mayGoOn || this.#hold(sessionId, KEPT_BACK));
      return "Waiting for a request to be answered";
    }
  }

  #hold(sessionId: string, reason: string): void {
    const { outbox } = this.#core;
    for (const message of outbox.unsettled(sessionId))
      if (message.state === "queued") outbox.update(message, { held: true, reason });
  }

  #afterPump(sessionId: string, messageId: string): MessageRecord {
    this.#lifecycle.get(sessionId)?.courier.pump();
    return this.#core.outbox.get(sessionId, messageId);
  }
}

function started(sessionId: string, ...notes: (string | undefined)[]): Started {
  return { sessionId, announcement: notes.filter(Boolean).join(" ") || undefined };
}
