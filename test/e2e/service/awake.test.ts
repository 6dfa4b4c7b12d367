import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { sleepHolders } from "../../support/stand-ins.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/world.ts";

test("the machine is kept awake for a working agent, by each daemon while it lives, unless that is turned off", async () => {
  const world = await testWorld({ agents: ["claude"] });
  const holders = (count: number): Promise<unknown> =>
    waitFor(`${count} holder(s)`, () => sleepHolders(world.home).length === count);
  const cwd = await world.project();
  expect(existsSync(join(world.home, "awake"))).toBe(false);
  const chat = new Chat(world, (await world.api.start({ cwd })).sessionId, cwd);
  await chat.hold("work");
  await holders(1);

  await world.killDaemon();
  await holders(0);
  await world.startDaemon();
  await holders(1);
  await world.killDaemon("SIGTERM");
  await holders(0);

  world.sandbox.writeFile(world.paths.config, JSON.stringify({ keepAwake: false }));
  await world.startDaemon();
  await chat.until("busy");
  world.model.release("work");
  await chat.until("idle");
  expect(sleepHolders(world.home)).toEqual([]);
});
