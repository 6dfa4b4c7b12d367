import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../src/clients/api/api.ts";
import { whenRestored } from "../../src/clients/api/jobs.ts";
import { CodeTapError } from "../../src/protocol/errors.ts";
import type { Restore } from "../../src/protocol/restore.ts";
import type { ModelRequest } from "../../test/model/model.ts";
import type { World } from "../../test/support/world.ts";
import { SOAKED } from "./agents.ts";
import { retrying } from "./retrying.ts";

const FILES = 300;
const ROUND = /echo round-(\d+) /;

/** On each agent in turn, a shell command changes many files, and that is restored. Every other restore is undone. */
export class RestoreLane {
  done = 0;
  /** For the report of a stall. */
  step = "starting";
  readonly #world: World;
  readonly #api: Api;
  readonly #count: number;
  /** The rounds whose prompt must bring the news of a restore. */
  readonly #untold = new Set<number>();
  readonly #forced = new Set<string>();
  #undone = 0;
  #wrong = 0;

  constructor(world: World, api: Api, count: number) {
    this.#world = world;
    this.#api = api;
    this.#count = count;
  }

  async run(): Promise<void> {
    for (const [index, { id: adapter }] of SOAKED.entries()) {
      const upTo = Math.round((this.#count * (index + 1)) / SOAKED.length);
      if (upTo === this.done) continue;
      const cwd = await this.#world.project();
      for (let n = 0; n < FILES; n++) this.#world.sandbox.writeFile(join(cwd, "many", `${n}.txt`), `${n}\n`);
      const { sessionId } = await retrying(() => this.#api.start({ id: `restores-${adapter}`, adapter, cwd }));
      for (; this.done < upTo; this.done++) await this.#round(sessionId, join(cwd, "many"), this.done + 1 < upTo);
      await retrying(() => this.#api.close(sessionId), ["not_live", "not_found"]);
    }
  }

  /** Takes the model calls that are this lane's, and says whether this was one. */
  hear({ prompts, body }: ModelRequest): boolean {
    const round = prompts.flatMap((prompt) => ROUND.exec(prompt)?.[1] ?? []).at(-1);
    if (round === undefined) return false;
    const text = JSON.stringify(body);
    if (text.lastIndexOf("The user took back") > text.lastIndexOf(`run:echo round-${Number(round) - 1} `))
      this.#untold.delete(Number(round));
    return true;
  }

  audit(): Record<string, number> {
    return {
      restores: this.done,
      undone: this.#undone,
      forced: this.#forced.size,
      "wrong files": this.#wrong,
      "not told": this.#untold.size,
    };
  }

  async #round(sessionId: string, folder: string, isFollowed: boolean): Promise<void> {
    const [n, { restores }] = [this.done, this.#api];
    const disk = (): string =>
      readdirSync(folder)
        .map((name) => name + readFileSync(join(folder, name), "utf8"))
        .join();
    const leadsTo = async (wanted: string, begin: () => Promise<Restore>): Promise<void> => {
      await retrying(async () => {
        this.step = "asking for a restore";
        const begun = await begin();
        this.step = `waiting for ${JSON.stringify({ ...begun, files: undefined })}`;
        return whenRestored(restores, sessionId, begun);
      });
      if (disk() !== wanted) console.error(`Round ${n} left the wrong files`, ++this.#wrong);
    };
    const before = disk();
    await this.#turn(sessionId, `r${n}`, `run:echo round-${n} | tee -a many/*.txt many/new-${n}.txt`);
    const after = disk();
    if (after === before) throw new Error(`The command of round ${n} changed nothing`);
    await leadsTo(before, () => this.#restore(sessionId, `restore-${n}`));
    if (n % 2 === 0 && isFollowed) this.#untold.add(n + 1);
    if (n % 2 === 0) return;
    await leadsTo(after, () => restores.undo(sessionId, { id: `undo-${n}` }));
    this.#undone++;
  }

  /** A kill can make a turn's checkpoint late. The user's edits may then be in its diff, so the restore asks first. */
  async #restore(sessionId: string, id: string): Promise<Restore> {
    try {
      return await this.#api.restores.start(sessionId, { id });
    } catch (error) {
      if (!(error instanceof CodeTapError && error.code === "needs_consent")) throw error;
      this.#forced.add(id);
      return this.#api.restores.start(sessionId, { id, force: true });
    }
  }

  async #turn(sessionId: string, id: string, text: string): Promise<void> {
    this.step = `waiting for the turn of ${id}`;
    await retrying(() => this.#api.send(sessionId, { id, text }));
    for (; ; await sleep(300)) {
      for (const request of await retrying(() => this.#api.requests()))
        if (request.sessionId === sessionId && request.kind === "approval")
          await retrying(() => this.#api.answer(request.id, { option: "allow" }), ["already_answered", "not_found"]);
      const { lastTurn, state } = await retrying(() => this.#api.session(sessionId));
      if (lastTurn?.messageId === id && lastTurn.outcome !== "running" && state === "idle") return;
    }
  }
}
