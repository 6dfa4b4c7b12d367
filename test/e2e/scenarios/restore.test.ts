import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { json, printed } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn } from "../../support/trim.ts";
import { waitFor } from "../../support/world.ts";

eachAgent(
  ({ agent, world }) => {
    test("a script's turn is restored, and the next run tells the agent", async () => {
      const cwd = await world().project();
      const run = ["run", "--adapter", agent, "--mode", "edit", "write:made.txt"];
      const { sessionId } = await json<{ sessionId: string }>(world(), run, { cwd });
      expect(await printed(world(), ["diff", sessionId])).toContain("+hello");
      await printed(world(), ["restore", sessionId]);
      expect(existsSync(join(cwd, "made.txt"))).toBe(false);

      await printed(world(), ["run", "--resume", sessionId, "say:again"], { cwd });
      const { prompts, body } = world().model.requests.at(-1)!;
      expect(prompts.at(-1)).toMatch(/^say:again/);
      // A plugin adds the note as a part of its own.
      if (FACTS[agent].promptPlugin) expect(JSON.stringify(body)).toMatch(/say:again.*The user took back/);
      else expect(prompts.at(-1)).toMatch(/^say:again\s+<codetap-note>The user took back/);
    });
  },
  { also: ["opencode", "qwen"] },
);

test("kill -9 in the middle of a restore loses nothing", async () => {
  const world = await testWorld({ agents: ["claude"] });
  const cwd = await world.project();
  const names = Array.from({ length: 1500 }, (_, index) => `many/${1000 + index}.txt`);
  for (const name of names) world.sandbox.writeFile(join(cwd, name), `${name}\n`);
  const isDamaged = (name: string): boolean => readFileSync(join(cwd, name), "utf8").endsWith("damage\n");
  const disk = (): Promise<string> => world.sandbox.output(["sh", "-c", "ls -A many; cat many/*"], { cwd });
  const chat = await Chat.start(world, "claude", { cwd });
  const whole = await disk();
  await allowedTurn(chat, "run:for name in many/*; do echo damage >> $name; done");
  const damaged = await disk();

  // A busy machine may let the restore finish before the signal, and then it is tried again.
  for (let wasCutOff = false; !wasCutOff;) {
    const answer = world.api.restores.start(chat.id).catch(() => undefined);
    while (isDamaged(names[0]!)) await setImmediate();
    await world.killDaemon();
    wasCutOff = names.some(isDamaged);
    await answer;
    await world.startDaemon();
    await waitFor(
      "the restore to be done",
      async () => (await world.api.restores.list(chat.id)).at(-1)?.state === "done",
    );
    expect(await disk()).toBe(whole);
    await printed(world, ["restore", chat.id, "--undo"]);
    expect(await disk()).toBe(damaged);
  }
});
