import { Locks } from "../../platform/async.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { PushBody, PushChoices, PushMessage, PushStatus } from "../../protocol/push.ts";
import { createPushKeys } from "./push-service.ts";
import type { Outcome, Post } from "./push-service.ts";
import type { PushTable } from "./table.ts";

const AT_FIRST: PushChoices = { request: true, finished: true, failure: true, details: true, allow: false };
const RETRY_MS = [1000, 5000, 30_000, 120_000];

/** The devices that want notifications, and the way to each. */
export class Subscribers {
  readonly table: PushTable;
  readonly #post: Post;
  /** A device's pushes go one at a time, so that a clearing cannot overtake what it clears. */
  readonly #locks = new Locks();
  #stopped = false;

  constructor(table: PushTable, post: Post) {
    this.table = table;
    this.#post = post;
  }

  status(deviceId: string): PushStatus {
    const subscriber = this.table.find(deviceId);
    return {
      publicKey: this.table.keys(createPushKeys).publicKey,
      on: subscriber !== undefined,
      endpoint: subscriber?.subscription?.endpoint,
      choices: { ...AT_FIRST, ...subscriber?.choices },
      problem: subscriber?.problem,
    };
  }

  /** What the body leaves out stays as it was. */
  update(deviceId: string, { subscription, choices }: PushBody): void {
    const known = this.table.find(deviceId);
    if (!known && !subscription) throw notSubscribed();
    // A browser that pairs again is a new device with the old one's subscription.
    for (const other of this.table.all()) {
      if (subscription && other.subscription?.endpoint === subscription.endpoint && other.deviceId !== deviceId)
        this.table.remove(other.deviceId);
    }
    const kept = subscription ? { subscription } : known;
    this.table.save({ ...kept, deviceId, choices: { ...AT_FIRST, ...known?.choices, ...choices } });
  }

  /** Tries again after a passing fault, for as long as the message is wanted. Gives the last outcome. */
  async send(deviceId: string, message: PushMessage, isWanted: () => boolean): Promise<Outcome | undefined> {
    let outcome: Outcome | undefined;
    for (const pause of [0, ...RETRY_MS]) {
      if (pause > 0) await new Promise((resolve) => setTimeout(resolve, pause).unref());
      outcome = await this.#try(deviceId, message, isWanted);
      if (outcome?.state !== "again") break;
    }
    return outcome;
  }

  /** Tries once, and throws why it failed. */
  async sendNow(deviceId: string, message: PushMessage): Promise<void> {
    const outcome = await this.#try(deviceId, message, () => true);
    if (!outcome) throw notSubscribed();
    if (outcome.state !== "sent") throw new CodeTapError("unavailable", outcome.problem);
  }

  stop(): void {
    this.#stopped = true;
  }

  #try(deviceId: string, message: PushMessage, isWanted: () => boolean): Promise<Outcome | undefined> {
    const current = (): ReturnType<PushTable["find"]> => (this.#stopped ? undefined : this.table.find(deviceId));
    return this.#locks.withLock(deviceId, async () => {
      const subscription = current()?.subscription;
      if (!subscription || !isWanted()) return undefined;
      const outcome = await this.#post(subscription, message, this.table.keys(createPushKeys));
      const subscriber = current();
      if (subscriber?.subscription?.endpoint !== subscription.endpoint) return outcome;
      this.table.save({
        ...subscriber,
        subscription: outcome.state === "expired" ? undefined : subscription,
        problem: outcome.state === "sent" ? undefined : outcome.problem,
      });
      return outcome;
    });
  }
}

function notSubscribed(): CodeTapError {
  return new CodeTapError("conflict", "This device has no push subscription. Turn notifications on in Settings.");
}
