// What can happen to an agent's terminal: tiny desks, and sockets that are deleted.
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import type { Chat } from "../../support/chat.ts";
import type { Desk } from "../../support/desk.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { waitFor } from "../../support/world.ts";

function longMessage(word: string): string {
  return `\nsay:${word}`.padStart(460, "and so on ");
}

eachAgent(({ world, shared }) => {
  async function paneIs(size: string): Promise<void> {
    const read = (): Promise<string> => world().tmux.run(["display-message", "-p", "#{pane_width}x#{pane_height}"]);
    await waitFor(`a pane of ${size}`, async () => (await read()).trim() === size);
  }

  async function attach(chat: Chat, columns: number, rows: number): Promise<Desk> {
    const desk = await world().desk(["attach", chat.id], { columns, rows });
    await paneIs(`${columns}x${rows - 1}`);
    return desk;
  }

  async function goesOnce(chat: Chat, word: string): Promise<void> {
    const text = longMessage(word);
    await chat.message(await chat.send(text), "delivered");
    await chat.item("the reply", (item) => item.kind === "assistant" && !item.provisional && item.text.includes(word));
    expect(chat.modelSaw(text)?.filter((prompt) => prompt.includes(word))).toEqual([text]);
  }

  test("a pane that a tiny desk has left returns to a good size, and a long message goes", async () => {
    const chat = await shared();
    const desk = await attach(chat, 80, 12);
    await desk.press("C-\\");
    await paneIs("100x40");
    await goesOnce(chat, "left");
  });

  test.runIf(IS_FULL).each([
    [80, 12],
    [40, 8],
  ])("a long message goes while a desk of %ix%i is attached, which then has its size again", async (columns, rows) => {
    const chat = await shared();
    const desk = await attach(chat, columns, rows);
    await goesOnce(chat, `beside ${rows}`);
    await paneIs(`${columns}x${rows - 1}`);
    await desk.close();
    await chat.until("idle");
  });

  test("deleted sockets come back, and no command takes the daemon for stopped meanwhile", async () => {
    const chat = await shared();
    const { run } = world().paths;
    const names = readdirSync(run);
    const [{ pid: daemon }, { pid: agent }] = await Promise.all([world().api.daemon(), chat.session()]);
    const areBack = (): boolean => names.every((name) => lstatSync(join(run, name), { throwIfNoEntry: false }));

    for (const name of names.filter((one) => one.endsWith(".sock"))) rmSync(join(run, name));
    await waitFor("the sockets", areBack);
    await chat.say("with new sockets");

    // A daemon that is held up stands for one that has not yet noticed.
    process.kill(daemon, "SIGSTOP");
    rmSync(run, { recursive: true });
    const stop = world().cli(["stop"]);
    await Promise.race([stop, new Promise((resolve) => setTimeout(resolve, 1500))]);
    process.kill(daemon, "SIGCONT");
    expect((await stop).stdout).toContain("has stopped");

    await world().startDaemon();
    await chat.say("after the restart");
    expect((await chat.session()).pid).toBe(agent);
  });

  test("the agent is found, at a good size, when its desk and sockets went while the daemon was down", async () => {
    const chat = await shared();
    const { pid } = await chat.session();
    const desk = await attach(chat, 80, 12);
    await world().killDaemon();
    await desk.close();
    rmSync(world().paths.run, { recursive: true });
    await world().startDaemon();
    await goesOnce(chat, "found");
    await paneIs("100x40");
    expect((await chat.session()).pid).toBe(pid);
    await (await chat.desk()).close();
  });
});
