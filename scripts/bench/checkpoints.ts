// How long a message waits for its checkpoint, in a repository of 10,000 files.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { Chat } from "../../test/support/chat.ts";
import { World } from "../../test/support/world.ts";
import { flushDisk, median, percentile, printTable, time } from "./measure.ts";

const FILES = 10_000;
const EDITED = 10;
const ROUNDS = 20;

export async function benchCheckpoints(): Promise<void> {
  const [off, on] = [await waits(false), await waits(true)];
  const floor = median(off.slice(1));
  const row = (name: string, [first = NaN, ...later]: number[], less = 0): string[] => [
    name,
    ...[first, median(later), percentile(later, 95)].map((ms) => time(ms - less)),
  ];
  printTable([
    ["From a message to its turn", "First turn", "Later turns", "95%"],
    row("Without checkpoints", off),
    row("With them", on),
    row("They add (target: 100 ms)", on, floor),
  ]);
}

/** Codex takes a message by a call, so its own share is small and even. The user edits some files before each turn. */
async function waits(enabled: boolean): Promise<number[]> {
  const world = await World.create({ agents: ["codex"], config: { checkpoints: { enabled } } });
  try {
    const cwd = await world.project();
    const write = (index: number): void =>
      world.sandbox.writeFile(
        join(cwd, `src/${index % 40}/${index % 1000}/${index}.ts`),
        randomBytes(2000).toString("hex"),
      );
    for (let index = 0; index < FILES; index++) write(index);
    for (const args of [
      ["add", "."],
      ["commit", "-qm", "Grow"],
    ])
      await world.sandbox.output(["git", "-c", "gc.auto=0", ...args], { cwd });
    flushDisk();
    const chat = await Chat.start(world, "codex", { cwd });
    const taken: number[] = [];
    for (let round = 0; round <= ROUNDS; round++) {
      if (round > 0) for (let index = 0; index < EDITED; index++) write(round * 97 + index);
      const { id, createdAt } = await chat.send(`say:round ${round}`);
      const { lastTurn } = await chat.sessionWhere("the turn to be recorded", ({ lastTurn: turn }) => {
        return turn?.messageId === id && turn.outcome === "completed" && (!enabled || turn.changes);
      });
      taken.push((lastTurn?.startedAt ?? NaN) - createdAt);
    }
    return taken;
  } finally {
    await world.dispose();
  }
}
