import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../src/clients/api/api.ts";
import { CodeTapError } from "../../src/protocol/errors.ts";
import type { Message, MessageState } from "../../src/protocol/message.ts";
import type { ModelRequest } from "../../test/model/model.ts";
import type { Chat } from "../../test/support/chat.ts";
import { MARKER } from "../../test/support/trim.ts";
import type { Random } from "./random.ts";
import { retrying } from "./retrying.ts";

/** How many messages the phone keeps ahead of the agent. */
const AHEAD = 5;
const POLL_MS = 250;
const TRIM_EVERY = 100;
const LIMIT_EVERY = 250;
/** From its sending, so that the limit is still there when the queue has come to it. */
const LIMIT_SECONDS = 30;

type Planned = { text: string; meetsLimit?: true; decision?: "allow" | "deny"; answered?: true; state?: MessageState };

/** One session's numbered messages: sends and answers them as a phone would, and audits what the model got. */
export class Lane {
  readonly chat: Chat;
  /** Messages that the daemon has finished with. */
  done = 0;
  readonly #api: Api;
  readonly #plan: Planned[];
  readonly #heard: number[] = [];
  readonly #pids = new Set<number | undefined>();
  #trims = { asked: 0, ended: 0, failed: 0 };
  #sawMarker = false;
  #results = 0;
  #ranUnanswered = 0;

  constructor(chat: Chat, api: Api, count: number, random: Random) {
    this.chat = chat;
    this.#api = api;
    this.#plan = Array.from({ length: count }, (_, n): Planned => {
      if (n % LIMIT_EVERY === 2) return { text: `m${n}.`, meetsLimit: true };
      if (random() >= 0.25) return { text: `say:m${n}.` };
      return { text: `run:seq 400; echo m${n}. >> ran-${n}`, decision: random() < 0.75 ? "allow" : "deny" };
    });
  }

  async run(): Promise<void> {
    const { id } = this.chat;
    const { adapter } = await retrying(() => this.#api.session(id));
    const canTrim = (await retrying(() => this.#api.adapters())).some((one) => one.id === adapter && one.canTrim);
    let sent = 0;
    for (;;) {
      const { state, pid, limitWait } = await retrying(() => this.#api.session(id));
      if (pid) this.#pids.add(pid);
      const isIdle = state === "idle" && !limitWait;
      if (this.done === this.#plan.length && isIdle && this.#trims.ended === this.#trims.asked) return;
      for (const next of this.#plan.slice(sent, this.done + AHEAD)) {
        const limit = next.meetsLimit ? `\nlimit:${Math.floor(Date.now() / 1000) + LIMIT_SECONDS}` : "";
        await retrying(() => this.#api.send(id, { id: `m${sent}`, text: next.text + limit }));
        sent++;
      }
      await this.#answerRequests();
      if (canTrim) await this.#trimNowAndThen();
      const oldest = this.#plan[this.done];
      if (oldest) oldest.state = (await retrying(() => this.#api.message(id, `m${this.done}`))).state;
      if (oldest && oldest.state !== "queued" && oldest.state !== "sent") this.done++;
      else await sleep(POLL_MS);
    }
  }

  /** One call of the model, in the order of arrival. A call that only brings a tool's result is no new message. */
  hear({ prompts, toolResults }: ModelRequest): void {
    this.#sawMarker = toolResults.some((result) => result.includes(MARKER));
    const numbers = [...(prompts.at(-1) ?? "").matchAll(/m(\d+)\./g)].map((match) => Number(match[1]));
    // An agent that drops a limited prompt is sent it again. The turns show whether that happened once.
    // A summary in the middle of a turn leaves fewer results than before.
    const mayRepeat = toolResults.length !== this.#results || this.#plan[numbers.at(-1) ?? -1]?.meetsLimit;
    const goesOn = numbers.at(-1) === this.#heard.at(-1) && mayRepeat;
    if (!goesOn && numbers.some((n) => n <= (this.#heard.at(-1) ?? -1)))
      console.error(`In ${this.chat.cwd} the model has heard again:`, prompts.at(-1)?.slice(0, 300));
    if (!goesOn) this.#heard.push(...numbers);
    this.#results = toolResults.length;
  }

  async audit(): Promise<Record<string, number>> {
    const heard = new Set(this.#heard);
    const count = (test: (planned: Planned, n: number) => unknown): number => this.#plan.filter(test).length;
    // One at a time, since the daemon limits its connections.
    const messages: Message[] = [];
    for (let n = 0; n < this.done; n++) messages.push(await this.chat.world.api.message(this.chat.id, `m${n}`));
    const { turns } = await this.chat.world.api.turns(this.chat.id);
    const limits = turns.flatMap(({ outcome }, index) => (outcome === "limited" ? index : []));
    const isOwn = (index: number): boolean => /^m\d+$/.test(turns[index]?.messageId ?? "");
    // A message that comes after the limit, with nothing queued, is tried at once. Its answer ends the wait.
    const wasTried = (index: number): boolean =>
      messages.some(
        ({ id, createdAt }) => id === turns[index + 1]?.messageId && createdAt >= (turns[index]?.endedAt ?? Infinity),
      );
    const wentOnOnce = (index: number): boolean =>
      turns[index + 1]?.outcome === "completed" &&
      isOwn(index + 1) === wasTried(index) &&
      (isOwn(index + 2) || !turns[index + 2]);
    for (const index of limits.filter((one) => !wentOnOnce(one)))
      console.error("The turns from a limit on:", JSON.stringify(turns.slice(index, index + 3)));
    return {
      messages: this.#plan.length,
      approvals: count(({ answered }) => answered),
      unconfirmed: messages.filter(({ state }) => state === "unconfirmed").length,
      limits: limits.length,
      "did not go on once": limits.filter((index) => !wentOnOnce(index)).length,
      trims: this.#trims.asked,
      "trims failed": this.#trims.failed + Number(this.#trims.asked > 0 && !this.#sawMarker),
      // Each trim restarts it once.
      "agent ended": Math.max(0, this.#pids.size - 1 - this.#trims.asked),
      lost: count((_, n) => !heard.has(n)),
      doubled: this.#heard.length - heard.size,
      "out of order": this.#heard.filter((n, index) => n < (this.#heard[index - 1] ?? 0)).length,
      "ran unanswered": this.#ranUnanswered + count(({ answered }, n) => !answered && this.#ran(n)),
      "ran though denied": count(({ decision }, n) => decision === "deny" && this.#ran(n)),
      "allowed, not run": count(({ decision }, n) => decision === "allow" && !this.#ran(n)),
    };
  }

  async #trimNowAndThen(): Promise<void> {
    const [trims, { trim }, { id }] = [this.#trims, this.#api, this.chat];
    if (trims.ended < trims.asked) {
      const state = (await retrying(() => trim.job(id)))?.state;
      if (state === "failed" || state === "cancelled") trims.failed++;
      if (state === "done" || state === "failed" || state === "cancelled") trims.ended++;
    } else if (this.done >= (trims.asked + 1) * TRIM_EVERY && this.done + 2 * AHEAD < this.#plan.length) {
      trims.asked++;
      await retrying(() => trim.start(id, { all: true }), ["conflict", "bad_request"]);
    }
  }

  async #answerRequests(): Promise<void> {
    for (const request of await retrying(() => this.#api.requests())) {
      const n = Number(/ran-(\d+)/.exec(request.tool?.input ?? "")?.[1]);
      const planned = request.sessionId === this.chat.id ? this.#plan[n] : undefined;
      if (!planned?.decision) continue;
      if (!planned.answered && this.#ran(n)) this.#ranUnanswered++;
      planned.answered = true;
      // If the answer is lost, the request is still there next time.
      await this.#api.answer(request.id, { option: planned.decision }).catch((error: unknown) => {
        if (!(error instanceof CodeTapError && ["offline", "already_answered"].includes(error.code))) throw error;
      });
    }
  }

  #ran(n: number): boolean {
    return existsSync(join(this.chat.cwd, `ran-${n}`));
  }
}
