import { execSync } from "node:child_process";
import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../src/platform/home.ts";
import type { Turn } from "../../src/protocol/turn.ts";
import type { Chat } from "../core/support/rig.ts";
import { ServedRig } from "../core/support/served.ts";
import { textAt } from "./shop.ts";

export const CHECKPOINTS = { enabled: true, keepDays: 30, largestFileMb: 0.01 };
export const FILES = { "a.txt": "one\n", "b.txt": "one\n", "src/c.txt": "one\n", ".gitignore": ".env\nbuild/\n" };

/** A session whose turns are shell commands. */
export class Bench {
  readonly rig: ServedRig;
  readonly chat: Chat;
  #turns = 0;

  constructor(rig: ServedRig, chat: Chat) {
    this.rig = rig;
    this.chat = chat;
  }

  static async open(before = "", files: Record<string, string> | null = FILES): Promise<Bench> {
    const rig = await ServedRig.create({ files: files ?? undefined, config: { checkpoints: CHECKPOINTS } });
    execSync(before || "true", { cwd: rig.project.root, env: rig.project.env });
    return new Bench(rig, await rig.start());
  }

  sh(command: string): string {
    return execSync(command, { cwd: this.rig.project.root, env: this.rig.project.env, encoding: "utf8" });
  }

  /** The agent takes these steps when the turn is let go. By default that is a command. */
  async begin(steps = "#tools:1"): Promise<void> {
    await this.chat.hold(`turn ${++this.#turns} ${steps}`);
  }

  async end(): Promise<Turn> {
    this.chat.agent.goOn();
    await this.chat.reach("idle");
    await this.rig.settle(this.rig.work.checkpoints.settled(this.chat.id));
    return this.chat.turns.at(-1)!;
  }

  async turn(command: string): Promise<Turn> {
    await this.begin();
    this.sh(command);
    return this.end();
  }

  cli(command: string, ...args: string[]): ReturnType<ServedRig["cli"]> {
    return this.rig.cli([command, this.chat.id, ...args]);
  }

  async changed(turn = "last"): Promise<string[]> {
    const { files } = await this.rig.api.changes.status(this.chat.id, { turn });
    return files.map(({ path, status }) => `${status} ${path}`);
  }

  text(path: string): string | undefined {
    return textAt(this.rig.project.root, path);
  }

  /** Every file outside `.git`, with its kind, permissions and checksum. */
  disk(): string {
    const { root } = this.rig.project;
    const paths = this.sh("find . -name .git -prune -o ! -type d -print0").split("\0").filter(Boolean);
    const describe = (path: string): string => {
      const full = join(root, path);
      const stats = lstatSync(full);
      const content = stats.isFile()
        ? digestOf(readFileSync(full, "latin1"))
        : stats.isSymbolicLink() && readlinkSync(full);
      return `${path} ${stats.mode.toString(8)} ${content}`;
    };
    return paths.toSorted().map(describe).join("\n");
  }

  gitFolder(): string {
    return this.sh("find .git -type f -exec cksum {} + | sort");
  }
}
