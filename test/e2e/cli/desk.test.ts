// The commands in a terminal, which here is inside the user's own tmux.
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectNoAgent } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/world.ts";

const SHIFT_ENTER = "\x1b[13;2u";

eachAgent(({ agent, world }) => {
  test("`new` attaches, Shift+Enter makes a line, Ctrl+\\ leaves, and quitting returns to the shell", async () => {
    const cwd = await world().project();
    const desk = await world().desk(["new", "say:attached"], { cwd });
    const { sessionId, pid } = await waitFor("the session", async () => (await world().api.activeSessions())[0]);
    const chat = new Chat(world(), sessionId, cwd);
    await chat.replied("attached");
    await desk.waitFor(/say:attached[^]*attached[^]*Ctrl\+\\ leaves it running/);

    await desk.paste("first line");
    await desk.waitFor("first line");
    await desk.type(SHIFT_ENTER);
    await desk.submit("say:second");
    await chat.replied("second");
    expect(chat.modelSaw("first line\nsay:second")).toHaveLength(2);

    await desk.press("C-\\");
    expect(await desk.exitCode()).toBe(0);
    const { firstLaunchSays, quit } = FACTS[agent];
    expect((await desk.screen()).split("\n")).toEqual([
      ...(firstLaunchSays ? [expect.stringContaining(firstLaunchSays)] : []),
      `It goes on running. To come back: codetap attach ${sessionId.slice(0, 8)}`,
    ]);
    expect(await chat.session()).toMatchObject({ state: "idle", pid });

    const continued = await world().desk(["--continue"], { cwd });
    await continued.waitFor("say:second");
    await continued.close();
    const again = await world().desk(["attach"], { cwd });
    await again.waitFor("say:second");
    await again.submit(quit);
    expect(await again.exitCode()).toBe(0);
    expect(await again.screen()).toBe(`The session has ended. To go on: codetap --resume ${sessionId.slice(0, 8)}`);
    await expectNoAgent(world());
  });

  test("an agent that fails at the desk leaves its last words in the shell", async () => {
    const desk = await world().desk(["new", "--", "--no-such-flag"], { cwd: await world().project() });
    expect(await desk.exitCode()).toBe(1);
    expect(await desk.screen()).toMatch(/codetap: .*exited with status[^]*such-flag/);
  });
});

test("the window says that Codex is starting until its UI is there", async () => {
  const world = await testWorld({ agents: ["codex"] });
  const slow = `${world.home}/slow`;
  const real = `${world.env.PATH}/codex`;
  const wait = `[ "$1" = app-server ] && until [ -e "$HOME/go" ]; do sleep 0.05; done`;
  world.sandbox.writeFile(`${slow}/codex`, `#!/bin/sh\n${wait}\nexec ${real} "$@"\n`, 0o755);
  const env = { PATH: `${slow}:${world.env.PATH}` };
  const desk = await world.desk(["new"], { cwd: await world.project(), env });
  await desk.waitFor(/Starting Codex…[^]*leaves it running/);
  world.sandbox.writeFile(`${world.home}/go`, "");
  expect(await desk.waitFor("OpenAI Codex")).not.toContain("Starting Codex…");
});
