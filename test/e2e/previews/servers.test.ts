import { join } from "node:path";
import { expect, test } from "vitest";
import { printed } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { isFree } from "../../support/ports.ts";
import { ECHO_SERVER, serve } from "../../support/previews.ts";
import { commitFiles, Job, textOf } from "../../support/tasks.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/world.ts";

eachAgent(
  ({ start, world }) => {
    test("a server that it leaves running is its own, and the agent's own ports are not", async () => {
      const chat = await start({ permissionMode: "yolo" });
      const { servers } = world().api;
      expect(await servers.list(chat.id)).toEqual([]);
      const port = await serve(chat);
      expect(await servers.list(chat.id)).toMatchObject([{ port }]);
      await servers.stop(chat.id, port);
      expect([await isFree(port), await servers.list(chat.id)]).toEqual([true, []]);
      await chat.say("still here");
    });
  },
  { also: ["opencode", "copilot"], env: { IS_SANDBOX: "1" } },
);

test("a task's dev command is approved, runs on the task's port with a log, outlives the daemon, and goes with the task", async () => {
  const world = await testWorld({ agents: ["claude"], livedIn: true });
  const { api } = world;
  const cwd = await world.project("shop");
  const dev = `echo "in $PROJECT_NAME" && touch "$HOME/ran" && ${ECHO_SERVER}`;
  await commitFiles(world, cwd, { ".codetap.json": JSON.stringify({ dev }) });
  const job = await Job.create(world, { cwd, adapter: "claude", brief: "say:done" });
  const request = await job.chat.request("approval", "dev server");
  expect([request.tool?.input, textOf(join(world.home, "ran"))]).toEqual([dev, undefined]);
  await api.answer(request.id, { option: "allow" });
  await job.until("ready");
  const running = (): Promise<number> => waitFor("its server", async () => (await api.servers.list(job.id))[0]?.port);
  const port = await running();
  expect(await printed(world, ["task", "dev", job.id])).toContain(
    `runs, with PORT=${port}.\n\nin shop\nListening on ${port}`,
  );

  await world.killDaemon();
  await world.startDaemon();
  expect(await running()).toBe(port);
  await api.servers.stop(job.id, port);
  await job.chat.say("more");
  await job.until("ready");
  expect([(await api.tasks.dev(job.id)).state, await isFree(port)]).toEqual(["off", true]);

  await api.tasks.startDev(job.id);
  await running();
  await api.shells.open(job.id);
  await api.tasks.remove(job.id);
  expect([await isFree(port), await world.tmux.screens()]).toEqual([true, []]);
});
