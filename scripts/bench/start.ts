// How long a session that is started from the app takes to reach the model, beyond the bare CLI.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GOOD_SIZE } from "../../src/platform/tmux/pane-size.ts";
import { named } from "../../test/support/agents.ts";
import { AGENTS, waitFor, World } from "../../test/support/world.ts";
import { inTurns, median, now, printTable, time, timed } from "./measure.ts";

const MEASURED = [...AGENTS, named("opencode")];
type Measured = (typeof MEASURED)[number]["id"];

const ROUNDS = 5;
const PROFILE_SECONDS = 1;
/** From opening the New screen to the tap. Nobody writes a prompt faster. */
const TYPING_MS = 2000;

export async function benchStart(only: string | undefined): Promise<void> {
  const rows = [["Agent", "Bare CLI", "From the tap", "CodeTap adds (target: 200 ms)", "Tap to its reply"]];
  for (const { id, displayName } of MEASURED.filter((agent) => agent.id === (only ?? agent.id))) {
    const world = await World.create({ agents: [id], start: false });
    try {
      appendFileSync(join(world.home, ".profile"), `sleep ${PROFILE_SECONDS}\n`);
      await world.startDaemon();
      rows.push([displayName, ...(await benchAgent(world, id))]);
    } finally {
      await world.dispose();
    }
  }
  printTable(rows);
}

async function benchAgent(world: World, id: Measured): Promise<string[]> {
  const cwd = await world.project();
  const replies: number[] = [];
  let serial = 0;
  const asked = async (prompt: string): Promise<number> => {
    const find = (): number | undefined =>
      world.model.requests.find(({ prompts }) => prompts.at(-1)?.trim() === prompt)?.at;
    return waitFor("the model's first request", find);
  };

  // Both sides start in a tmux server that runs already.
  const { tmux } = await world.terminal(["sleep", "3600"]);
  const unprepared = { cwd: await world.project(), adapter: id };
  if ((await timed(() => world.api.start(unprepared))) < PROFILE_SECONDS * 1000)
    throw new Error("The slow profile was not loaded");

  const bare = async (): Promise<number> => {
    const prompt = `say:bare${++serial}`;
    const size = ["-x", `${GOOD_SIZE.columns}`, "-y", `${GOOD_SIZE.rows}`];
    const command = [id, ...(id === "opencode" ? ["--prompt"] : []), prompt];
    await sleep(TYPING_MS);
    const start = now();
    await tmux.run(["new-session", "-d", "-s", "bare", "-c", cwd, ...size, ...command]);
    const at = await asked(prompt);
    await tmux.run(["kill-session", "-t", "=bare"]);
    return at - start;
  };

  // These are the calls of the app's New screen.
  const tapped = async (): Promise<number> => {
    const prompt = `say:tapped${++serial}`;
    await world.api.adapters();
    const prepared = world.api.prepareStart(cwd);
    await sleep(TYPING_MS);
    const start = now();
    const { sessionId } = await world.api.start({ id: crypto.randomUUID(), cwd, adapter: id, prompt });
    replies.push(now() - start);
    const at = await asked(prompt);
    await Promise.all([prepared, world.api.close(sessionId)]);
    return at - start;
  };

  const [without = [], withUs = []] = await inTurns(ROUNDS, [bare, tapped]);
  const added = median(withUs.map((ms, round) => ms - (without[round] ?? NaN)));
  return [median(without), median(withUs), added, median(replies.slice(1))].map(time);
}
