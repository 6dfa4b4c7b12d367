import { Alarm } from "../../platform/async.ts";
import type { PushChoices, PushMessage, Shown } from "../../protocol/push.ts";
import { NoticeFeed } from "./feed.ts";
import { Presence } from "./presence.ts";
import { takesSilentPush } from "./push-service.ts";
import type { Outcome } from "./push-service.ts";
import type { Subscribers } from "./subscribers.ts";
import type { Subscriber } from "./table.ts";

/** Something to tell the user. With a `sessionId`, nobody is told who is looking at that session or typing in it. */
export interface Notice extends Shown {
  /** Each device chooses the kinds that it wants. */
  kind: Exclude<keyof PushChoices, "details" | "allow">;
  /** The body for a device that shows no details. */
  summary: string;
}

export interface Surroundings {
  isAtDesk(sessionId: string): Promise<boolean>;
  badge(): number;
  failed(error: unknown): void;
}

interface Standing {
  notice: Notice;
  answeredOn?: string;
  /** The devices that a push was begun to. It may have arrived even if it failed. */
  tried: Set<string>;
  sending: Set<string>;
  /** Endpoints that would only refuse it again. */
  refusedBy: Set<string | undefined>;
}

const LOOK_AGAIN_MS = 2000;

/** Decides who is told what. Any part of the daemon can `tell` news, or `raise` something that waits for the user. */
export class Notifier {
  readonly presence = new Presence();
  readonly subscribers: Subscribers;
  readonly feed: NoticeFeed;
  /** What joined machines add to the badge. */
  waitingElsewhere = (): number => 0;
  readonly #around: Surroundings;
  readonly #standing = new Map<string, Standing>();
  readonly #lookAgain = new Alarm(() => this.offerStanding());
  #stopped = false;

  constructor(subscribers: Subscribers, around: Surroundings) {
    this.subscribers = subscribers;
    this.feed = new NoticeFeed(around);
    this.#around = { ...around, badge: () => around.badge() + this.waitingElsewhere() };
  }

  /** Sends news. Whoever is looking at the session has seen it already, and is not told. */
  tell(notice: Notice): void {
    this.feed.tell(notice);
    this.#run(async () => {
      if (this.#wanting(notice).length === 0 || (await this.#isAtDesk(notice))) return;
      for (const to of this.#wanting(notice)) if (!this.#sees(to, notice)) this.#run(() => this.#show(to, notice));
    });
  }

  /**
   * Raises a notice that stands until it is withdrawn. Each device is told once: now, or when the user has left the
   * session.
   */
  raise(notice: Notice): void {
    this.feed.raise(notice);
    const entry = this.#standing.get(notice.tag) ?? {
      notice,
      tried: new Set(),
      sending: new Set(),
      refusedBy: new Set(),
    };
    entry.notice = notice;
    this.#standing.set(notice.tag, entry);
    this.#run(() => this.#offer(entry));
  }

  /** Takes a raised notice off the devices that show it. */
  withdraw(tag: string): void {
    this.feed.withdraw(tag);
    const { table } = this.subscribers;
    const entry = this.#standing.get(tag);
    const showing = new Set([...table.told(tag), ...(entry?.tried ?? [])]);
    this.#standing.delete(tag);
    table.forgetTold(tag);
    if (entry) entry.tried = showing;
    for (const deviceId of showing) if (deviceId !== entry?.answeredOn) this.#clear(deviceId, tag);
  }

  /** A device whose answer is taken clears the notice by itself, which matters since browsers ration silent pushes. */
  async answerOn(deviceId: string, tag: string, answer: () => Promise<void>): Promise<void> {
    const entry = this.#standing.get(tag);
    if (!entry || entry.answeredOn !== undefined) return answer();
    entry.answeredOn = deviceId;
    try {
      await answer();
    } catch (error) {
      entry.answeredOn = undefined;
      if (!this.#standing.has(tag) && entry.tried.has(deviceId)) this.#clear(deviceId, tag);
      throw error;
    }
  }

  /** Withdraws what an earlier daemon raised and this one has not. */
  withdrawLapsed(): void {
    this.feed.markComplete();
    for (const tag of this.subscribers.table.toldTags()) if (!this.#standing.has(tag)) this.withdraw(tag);
  }

  offerStanding(): void {
    for (const entry of this.#standing.values()) this.#run(() => this.#offer(entry));
  }

  test(deviceId: string): Promise<void> {
    const shown = { tag: "test", title: "CodeTap", body: "Notifications reach this device.", path: "/settings" };
    return this.subscribers.sendNow(deviceId, { type: "show", shown, badge: this.#around.badge() });
  }

  stop(): void {
    this.#stopped = true;
    this.#lookAgain.stop();
    this.feed.stop();
    this.subscribers.stop();
  }

  async #offer(entry: Standing): Promise<void> {
    const { notice, sending, refusedBy } = entry;
    const isUntold = ({ deviceId, subscription }: Subscriber): boolean =>
      !sending.has(deviceId) &&
      !refusedBy.has(subscription?.endpoint) &&
      !this.subscribers.table.told(notice.tag).includes(deviceId);
    const untold = (): Subscriber[] => (this.#stands(entry) ? this.#wanting(notice).filter(isUntold) : []);
    const atDesk = untold().length > 0 && (await this.#isAtDesk(notice));
    for (const to of untold()) {
      if (!atDesk && !this.#sees(to, notice)) this.#run(() => this.#push(to, entry));
      else this.#offerSoon();
    }
  }

  /** A device counts as told only once its push service has the notice. */
  async #push(to: Subscriber, entry: Standing): Promise<void> {
    const { table } = this.subscribers;
    const { deviceId, subscription } = to;
    entry.tried.add(deviceId);
    entry.sending.add(deviceId);
    const outcome = await this.#show(to, entry.notice, () => this.#stands(entry)).finally(() =>
      entry.sending.delete(deviceId),
    );
    if (!this.#stands(entry) || !table.find(deviceId)) return;
    if (outcome?.state === "refused") entry.refusedBy.add(subscription?.endpoint);
    if (outcome?.state === "sent") table.noteTold(entry.notice.tag, deviceId);
    else this.#offerSoon();
  }

  #offerSoon(): void {
    if (!this.#lookAgain.isSet) this.#lookAgain.set(LOOK_AGAIN_MS);
  }

  #stands(entry: Standing): boolean {
    return !this.#stopped && this.#standing.get(entry.notice.tag) === entry;
  }

  #clear(deviceId: string, tag: string): void {
    const subscription = this.subscribers.table.find(deviceId)?.subscription;
    if (!subscription || !takesSilentPush(subscription)) return;
    const message: PushMessage = { type: "clear", tag, badge: this.#around.badge() };
    this.#run(() => this.subscribers.send(deviceId, message, () => !this.#standing.has(tag)));
  }

  #show(
    { deviceId, choices }: Subscriber,
    notice: Notice,
    isWanted = (): boolean => true,
  ): Promise<Outcome | undefined> {
    const { kind: _kind, summary, ...whole } = notice;
    const options = whole.options?.filter(({ id }) => choices.allow || id === "deny");
    const shown = choices.details ? { ...whole, options } : { ...whole, body: summary, options: undefined };
    return this.subscribers.send(deviceId, { type: "show", shown, badge: this.#around.badge() }, isWanted);
  }

  #wanting({ kind }: Notice): Subscriber[] {
    if (this.#stopped) return [];
    return this.subscribers.table.all().filter(({ subscription, choices }) => subscription && choices[kind]);
  }

  #sees({ deviceId }: Subscriber, { sessionId }: Notice): boolean {
    return this.presence.sees(deviceId, sessionId);
  }

  async #isAtDesk({ sessionId }: Notice): Promise<boolean> {
    return sessionId !== undefined && this.#around.isAtDesk(sessionId);
  }

  #run(work: () => Promise<unknown>): void {
    work().catch((error: unknown) => this.#around.failed(error));
  }
}
