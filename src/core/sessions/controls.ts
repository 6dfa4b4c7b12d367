import { setTimeout as sleep } from "node:timers/promises";
import { notOurTerminal } from "../../agents/shared/requests.ts";
import { poll } from "../../platform/async.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Terminal } from "../../platform/tmux/terminal.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Answer } from "../../protocol/request.ts";
import type { Choices, KeysBody, Session, Settings } from "../../protocol/session.ts";
import { plainText } from "../../protocol/text.ts";
import type { Resets } from "../limits/resets.ts";
import type { Parts } from "../parts.ts";
import { FAILURE } from "../queue/queue.ts";
import type { MessageRecord } from "../store/messages.ts";
import { STOPPED } from "../turns/turns.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { LiveSession } from "../live/live-session.ts";
import { normalSettings, settingsFor, staysReadOnly } from "./modes.ts";
import type { Sessions } from "./sessions.ts";

const REPORT_MS = 2000;
const TYPING_PAUSE_MS = 200;
/** These answers let the turn go on, so an interruption that follows one was made by the user. */
const LETS_IT_GO_ON = /^(allow|submit|approve)/;

/** What the user does to a running agent: answer it, stop it, hurry a message, change its settings, press its keys. */
export class Controls {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;
  readonly #sessions: Sessions;
  readonly #resets: Resets;

  constructor(parts: Parts, lifecycle: Lifecycle, sessions: Sessions, resets: Resets) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
    this.#sessions = sessions;
    this.#resets = resets;
  }

  async answer(requestId: string, answer: Answer): Promise<void> {
    const { inbox, queue, backlog } = this.#parts;
    const asker = inbox.sessionOf(requestId) ?? "";
    const id = `answer-${requestId}`;
    const followUp = (sessionId: string, text: string): void =>
      backlog.add(id, () => queue.enqueue(sessionId, { id, text, as: "text" }, { fromUser: false, first: true }));
    if (!LETS_IT_GO_ON.test(answer.option)) this.#lifecycle.get(asker)?.tracker.expectEnd("answer");
    // The answer may have given the session another agent, whose queue has waited for it.
    await inbox.answer(requestId, answer, followUp).finally(() => this.#lifecycle.get(asker)?.changed());
  }

  /** The user's Stop, of a turn or of the wait for a limit. What is queued then waits for them too. */
  async stop(id: string): Promise<void> {
    const { id: sessionId } = this.#parts.records.get(id);
    if (this.#resets.of(sessionId) && !this.#lifecycle.get(sessionId)?.isAtWork) {
      await this.#resets.stop(sessionId);
      if (!this.#lifecycle.get(sessionId)?.isInBackground) return;
    }
    const live = this.live(id);
    // A full disk must not keep the user from stopping an agent.
    ignoreDiskFull(() => this.#resets.giveUp(sessionId));
    ignoreDiskFull(() => this.#parts.queue.hold(live.record.id, STOPPED));
    await this.interrupt(id);
  }

  /** Ends the turn, and lets the queue go on. */
  async interrupt(id: string): Promise<void> {
    const { outbox, clock } = this.#parts;
    const live = this.live(id);
    const { id: sessionId } = live.record;
    const isComing = (): boolean =>
      live.tracker.isBusy || (outbox.inHand(sessionId) ?? outbox.awaited(sessionId)) !== undefined;
    // A stop right after a send must find the turn that the send starts.
    await poll(() => live.isInTurn || !isComing(), REPORT_MS, 20, clock);
    live.tracker.expectEnd("stop");
    await live.driver.interrupt();
  }

  /** Sends a message ahead of the queue, and stops the running turn for it. */
  async sendNow(id: string, messageId: string): Promise<MessageRecord> {
    const { outbox, queue, records } = this.#parts;
    const { sessionId } = outbox.get(records.get(id).id, messageId);
    await this.#sessions.wake(sessionId);
    const live = this.#lifecycle.get(sessionId);
    const isInTheWay = live?.isInTurn;
    queue.promote(sessionId, messageId);
    if (isInTheWay) await this.interrupt(sessionId);
    return outbox.get(sessionId, messageId);
  }

  /** Lets all the messages go that wait for the user, and the work that waits for a limit. */
  async releaseQueue(id: string): Promise<void> {
    const { records, outbox, queue } = this.#parts;
    const { id: sessionId } = records.get(id);
    this.#resets.goOnNow(sessionId);
    if (!outbox.unsettled(sessionId).some((message) => outbox.waitsForUser(message))) return;
    // Only a live session asks whether to try a failed turn again, and nobody should skip one unasked.
    const spared = this.#lifecycle.get(sessionId) ? undefined : FAILURE;
    await this.#sessions.wake(sessionId);
    queue.releaseAll(sessionId, spared);
  }

  async choices(id: string): Promise<Choices> {
    const { driver, record } = this.live(id);
    const choices = (await driver.choices?.()) ?? { models: [], modes: [], commands: [] };
    return { ...choices, ...(record.reviewOf && { modes: [] }) };
  }

  async configure(id: string, given: Settings): Promise<Session> {
    const live = this.live(id);
    const { record, adapter, driver } = live;
    if (record.reviewOf && given.permissionMode) throw staysReadOnly();
    const wanted = normalSettings(adapter, given);
    const passed = settingsFor(adapter, wanted);
    const before = { ...record.current };
    if (Object.keys(passed).length > 0) {
      if (!driver.configure)
        throw new CodeTapError(
          "unsupported",
          `${adapter.displayName} takes no settings while it runs. Start another session.`,
        );
      await driver.configure(passed);
    }
    record.chosen = { ...record.chosen, ...wanted };
    // The agent reports the change in its own time, and may give a model another name.
    const isReported = (key: keyof Settings): boolean =>
      !passed[key] || record.current[key] === passed[key] || record.current[key] !== before[key];
    await poll(
      () => (["model", "effort", "permissionMode"] as const).every(isReported),
      REPORT_MS,
      20,
      this.#parts.clock,
    );
    if (passed.model) record.chosenModelShown = record.current.model;
    live.changed();
    return live.describe();
  }

  /** The user's own keys, pressed while looking at the screen, so nothing guards them. */
  async pressKeys(id: string, { text, keys = [] }: KeysBody): Promise<void> {
    const terminal = this.terminal(id);
    // Typed, each line would be sent by itself.
    if (text) await (text.includes("\n") ? terminal.paste(plainText(text)) : terminal.type(plainText(text)));
    // An agent takes a key that follows text too closely as part of a paste.
    if (text && keys.length > 0) await sleep(TYPING_PAUSE_MS);
    if (keys.length > 0) await terminal.press(...keys);
  }

  terminal(id: string): Terminal {
    const { running, isHeadless, isByHand, adapter } = this.live(id);
    if (running.hosted.terminal) return running.hosted.terminal;
    if (isByHand) throw notOurTerminal();
    if (isHeadless)
      throw new CodeTapError(
        "conflict",
        "A script's turn is running there, with no terminal. Wait for it to end, or stop it.",
      );
    throw new CodeTapError(
      "unsupported",
      `${adapter.displayName} has no terminal. Use the app, or \`codetap attach\`.`,
    );
  }

  live(id: string): LiveSession {
    const live = this.#lifecycle.get(this.#parts.records.get(id).id);
    if (!live)
      throw new CodeTapError("not_live", `That session is not running. Resume it: \`codetap --resume ${id}\`.`);
    return live;
  }
}
