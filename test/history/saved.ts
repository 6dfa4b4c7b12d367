import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { AgentId } from "../support/agents.ts";
import { claudeWriter } from "./claude.ts";
import { codexWriter } from "./codex.ts";
import { geminiWriter } from "./gemini.ts";
import { int, uuid } from "./random.ts";
import type { Step, Writer } from "./writer.ts";

const WRITERS = { claude: claudeWriter, codex: codexWriter, gemini: geminiWriter };

export interface Turn {
  prompt: string;
  steps?: Step[];
  reply: string;
}

let latest = 0;

/** A made-up conversation in an agent's own file, as if that agent had saved it in this home. */
export class Saved {
  readonly id = uuid();
  readonly agent: AgentId;
  readonly cwd: string;
  readonly path: string;
  readonly writer: Writer;
  bytes = 0;
  #clock: number;

  /** Without `startedAt`, its records are an hour old, and in the order in which the test writes them. */
  constructor(home: string, agent: AgentId, cwd: string, startedAt?: number) {
    this.agent = agent;
    this.cwd = cwd;
    this.#clock = startedAt ?? 0;
    const tick = (): number =>
      startedAt === undefined ? (latest = Math.max(latest + 1, Date.now() - 3600_000)) : this.#clock + int(50, 3000);
    const now = (): string => new Date((this.#clock = tick())).toISOString();
    this.writer = WRITERS[agent]({ home, id: this.id, cwd, now });
    this.path = this.writer.file;
    fs.mkdirSync(dirname(this.path), { recursive: true });
    if (agent === "gemini") fs.writeFileSync(join(home, ".gemini", "tmp", basename(cwd), ".project_root"), cwd);
    this.append(this.writer.start());
  }

  append(records: object[]): void {
    const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    fs.appendFileSync(this.path, text);
    this.bytes += Buffer.byteLength(text);
  }

  add(...turns: Turn[]): this {
    const { writer } = this;
    this.append(
      turns.flatMap(({ prompt, steps = [], reply }) =>
        writer.prompt(prompt).concat(...steps.map((step) => writer.tool(step)), writer.answer(reply)),
      ),
    );
    return this;
  }

  /** Gives the file the time of its last record. */
  backdate(): this {
    fs.utimesSync(this.path, new Date(this.#clock), new Date(this.#clock));
    return this;
  }
}
