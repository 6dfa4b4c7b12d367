import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../src/clients/api/api.ts";
import { CodeTapError } from "../../src/protocol/errors.ts";
import { withoutNote } from "../../src/protocol/upload-rules.ts";
import type { ModelRequest } from "../../test/model/model.ts";
import { addAccount, keyOf } from "../../test/support/accounts.ts";
import { Chat } from "../../test/support/chat.ts";
import type { AgentId, World } from "../../test/support/world.ts";
import { retrying } from "./retrying.ts";

interface Place {
  adapter: AgentId;
  account: string;
}

/** A round of accounts, each with a key of its own. Every other move takes the conversation along. */
const ROUND = (["claude", "codex", "gemini"] as const).flatMap((adapter): Place[] => [
  { adapter, account: `${adapter}-a` },
  { adapter, account: `${adapter}-b` },
]);
/** The session leaves this account by itself, at a limit, for the next. */
const SPENT = "codex-b";

const placeAfter = (moves: number): Place => ROUND[moves % ROUND.length] as Place;

/** One session that moves from account to account, with a numbered message after each move and one racing it. */
export class MoveLane {
  /** Moves that have been made. */
  done = 0;
  readonly #chat: Chat;
  readonly #api: Api;
  readonly #count: number;
  readonly #heard: number[] = [];
  #sent = 0;
  #limits = 0;
  #wentOn = 0;
  #forgotten = 0;
  #wrongKey = 0;

  private constructor(chat: Chat, api: Api, count: number) {
    this.#chat = chat;
    this.#api = api;
    this.#count = count;
  }

  static async start(world: World, api: Api, count: number): Promise<MoveLane> {
    for (const { adapter, account } of ROUND) await addAccount(world, adapter, account);
    const cwd = await world.project();
    const next = placeAfter(ROUND.findIndex(({ account }) => account === SPENT) + 1);
    const path = join(world.codetapHome, "config.json");
    const projects = { [cwd]: { fallback: [`${next.adapter}:${next.account}`] } };
    writeFileSync(path, JSON.stringify({ projects }));
    const { adapter, account } = placeAfter(0);
    return new MoveLane(await Chat.start(world, adapter, { cwd, account }), api, count);
  }

  async run(): Promise<void> {
    for (await this.#say(); this.done < this.#count; this.done++) {
      const target = placeAfter(this.done + 1);
      if (placeAfter(this.done).account === SPENT) await this.#meetLimit(target);
      else await Promise.all([this.#move(target), sleep(300).then(() => this.#say())]);
      await this.#say();
    }
  }

  /** False for a call that is another session's. */
  hear({ agent, prompts, keys, body }: ModelRequest): boolean {
    const place = ROUND.find(({ account }) => keys.includes(keyOf(account)));
    const text = JSON.stringify(body);
    if (!place && !text.includes("say:v0.")) return false;
    if (place?.adapter !== agent || new Set(keys).size !== 1) this.#wrongKey++;
    const prompt = withoutNote(prompts.at(-1) ?? "");
    const numbers = [...prompt.matchAll(/say:v(\d+)\./g)].map(([, n]) => Number(n));
    if (prompt.includes("A usage limit stopped you")) this.#wentOn++;
    if (this.#heard.some((n) => !text.includes(`say:v${n}.`))) this.#forgotten++;
    this.#heard.push(...numbers);
    return true;
  }

  async audit(): Promise<Record<string, number>> {
    const heard = new Set(this.#heard);
    const { moves = [] } = await this.#chat.session();
    const shown = (await this.#chat.texts("user")).filter((text) => /^say:v\d+\.$/.test(text.trim()));
    return {
      moves: moves.length,
      messages: this.#sent,
      limits: this.#limits,
      "wrong moves":
        Math.abs(moves.length - this.#count) +
        moves.filter(({ to }, index) => to.account !== placeAfter(index + 1).account).length,
      "did not go on once": Math.abs(this.#wentOn - this.#limits),
      lost: this.#sent - heard.size,
      doubled: this.#heard.length - heard.size,
      "out of order": this.#heard.filter((n, index) => n < (this.#heard[index - 1] ?? 0)).length,
      "lacked earlier words": this.#forgotten,
      "wrong key": this.#wrongKey,
      "not in the timeline once": Math.abs(shown.length - this.#sent),
    };
  }

  /** A move is refused during a turn, and one that a kill cut off may have been made or not. */
  async #move(target: Place): Promise<void> {
    while (!(await this.#isAt(target))) {
      await this.#api.move(this.#chat.id, target).catch((error: unknown) => {
        if (!(error instanceof CodeTapError && ["offline", "conflict"].includes(error.code))) throw error;
      });
      await sleep(100);
    }
  }

  async #meetLimit(target: Place): Promise<void> {
    const { model } = this.#chat.world;
    const resetsAt = Math.floor(Date.now() / 1000) + 7200;
    model.setPlan("codex", [{ minutes: 300, usedPercent: 100, resetsAt }], keyOf(SPENT));
    this.#limits++;
    await this.#say();
    while (!(await this.#isAt(target))) await sleep(100);
    model.setPlan("codex", [], keyOf(SPENT));
  }

  async #isAt({ account }: Place): Promise<boolean> {
    return (await retrying(() => this.#api.session(this.#chat.id))).account === account;
  }

  /** Resolves once the session has nothing more to do. */
  async #say(): Promise<void> {
    const [{ id }, n] = [this.#chat, this.#sent++];
    await retrying(() => this.#api.send(id, { id: `v${n}`, text: `say:v${n}.` }));
    for (; ; await sleep(300)) {
      const message = await retrying(() => this.#api.message(id, `v${n}`));
      if (message.state === "queued" || message.state === "sent") continue;
      const { state, limitWait } = await retrying(() => this.#api.session(id));
      if (state === "idle" && !limitWait) return;
    }
  }
}
