import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import { Chat } from "../../support/chat.ts";
import { testWorld } from "../../support/test-world.ts";

test("sessions that start and end at the same moment do not harm another", async () => {
  const world = await testWorld({ agents: [] });
  // Only a stand-in starts quickly enough to meet tmux's races.
  const standIn = '#!/bin/sh\n[ "$1" = --version ] || exec sleep 600\n';
  world.sandbox.writeFile(join(world.env.PATH!, "claude"), standIn, 0o755);
  const launch = (): Promise<Chat> => Chat.launch(world, "claude", { cwd: world.home, env: world.env });
  const { pid } = await (await launch()).session();

  await Promise.all(
    Array.from({ length: 6 }, async () => {
      for (let round = 0; round < 15; round++) await (await launch()).close();
    }),
  );
  expect(await world.api.activeSessions()).toMatchObject([{ pid }]);
  expect(isAlive(pid!)).toBe(true);
});
