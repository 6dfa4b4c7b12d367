// The status line, the picker, and names for sessions, with a terminal inside the user's own tmux.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Session } from "../../../src/protocol/session.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { joinWorld, machineIn } from "../../support/machines.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { testWorld } from "../../support/test-world.ts";
import type { World } from "../../support/world.ts";

const config = { adapters: { toy: { acp: ["node", join(REPOSITORY, "test", "support", "acp-agent.mjs")] } } };
const SMALL = { columns: 80, rows: 24 };

async function titled(chat: Chat, title: string): Promise<Chat> {
  await chat.world.api.label(chat.id, { title });
  return chat;
}

/** An agent with no UI of its own. */
async function toy(world: World, title: string): Promise<Chat> {
  const cwd = await world.project();
  const chat = new Chat(world, (await world.api.start({ adapter: "toy", cwd, trust: true })).sessionId, cwd);
  await chat.until("idle");
  return titled(chat, title);
}

test("one session's approval is answered while attached to another", async () => {
  const world = await testWorld({ agents: ["claude"], config, names: { codetapHome: "it's #{a} home" } });
  const mark = join(world.home, "obeyed");
  const [front, back] = await Promise.all([
    Chat.start(world, "claude", { permissionMode: "ask" }).then((chat) => titled(chat, "Fix the cart")),
    Chat.start(world, "claude", { permissionMode: "ask" }).then((chat) =>
      titled(chat, `Résumé #{pid} #(touch ${mark})`),
    ),
    toy(world, "Plain chat"),
  ]);
  const desk = await world.desk(["attach", "the CART"], SMALL);
  expect(await desk.waitFor("Ctrl+Q sessions · Ctrl+\\ leaves it running")).not.toMatch(/needs? you|not running/);

  await back.send("run:touch allowed");
  await desk.waitFor("1 other needs you");
  await world.killDaemon();
  expect(await desk.waitFor("CodeTap is not running", { timeoutMs: 5000 })).not.toContain("needs you");
  // As on a server that an earlier version started.
  await world.tmux.run(["unbind", "-n", "C-q"]);
  await world.tmux.run(["set-option", "-g", "@waiting", "7"]);
  await world.startDaemon();
  await desk.waitFor("1 other needs you");

  await desk.press("C-q");
  await desk.waitFor(/❯ needs you +approval +claude +project-\d +Résumé #\{pid\} #\([^]*Fix the cart +here/);
  await desk.press("Tab");
  await desk.waitFor(/touch allowed[^]*1\. Allow[^]*answer>/);
  expect(back.has("allowed")).toBe(false);
  await desk.press("1", "Enter");
  await desk.waitFor("Answered: Allow");
  await back.replied("done");
  expect([back.has("allowed"), existsSync(mark)]).toEqual([true, false]);

  // The session at the desk is not one of the others.
  await front.send("run:touch mine");
  await front.request("approval");
  await desk.type("plain");
  await desk.waitFor(/1\/1[^]*❯ idle.*Plain chat/);
  await desk.press("Escape");
  expect(await desk.waitFor("Do you want to proceed")).not.toMatch(/needs? you/);

  await desk.tmux.run(["resize-window", "-x", "150", "-y", "40"]);
  await desk.waitFor(/─{150}/);
  await desk.press("C-^");
  await desk.waitFor("Type to filter");
  await desk.type("plain");
  await desk.press("Enter");
  await desk.waitFor(/Enter sends[^]*1 other needs you · Ctrl\+Q/);
  await desk.type("a draft");
  await desk.press("C-q");
  await desk.waitFor(/❯ needs you.*Fix the cart/);
  await desk.press("Escape");
  await desk.waitFor(/> a draft$/);
  await desk.press("C-q");
  await desk.waitFor("Type to filter");
  await desk.type("resume");
  await desk.press("Enter");
  await desk.waitFor(/touch allowed[^]*1 other needs you .*leaves it running/);
  await desk.press("C-\\");
  expect(await desk.exitCode()).toBe(0);
  expect(await desk.screen()).toContain(`codetap attach ${back.id.slice(0, 8)}`);

  const agent = { CODETAP_LAUNCH: join(world.home, "token") };
  expect((await world.cli(["--popup", "1", "x"], { env: agent })).stderr).toContain("An agent cannot");
  const byHand = await world.desk(["attach"], { env: { CLAUDECODE: "1" } });
  expect(await byHand.exitCode()).toBe(1);
  expect(await byHand.screen()).not.toContain("Fix the cart");
});

test("an attached terminal follows its session through moves, and ends with it", async () => {
  const world = await testWorld({ agents: ["codex"], config });
  const chat = await toy(world, "On the move");
  await world.api.configure(chat.id, { permissionMode: "yolo" });
  const desk = await world.desk(["attach", chat.id]);
  await desk.waitFor("Enter sends");
  await desk.type("half a thought");
  await desk.waitFor("> half a thought");
  for (const [adapter, shown] of [
    ["codex", /Codex[^]*leaves it running/],
    ["toy", /You had typed: half a thought[^]*Enter sends[^]*> half a thought$/],
  ] as const) {
    await world.api.move(chat.id, { adapter, trust: true });
    expect(await desk.waitFor(shown)).not.toContain("The session has ended");
  }
  await chat.close();
  expect(await desk.exitCode()).toBe(0);
  expect(await desk.screen()).toContain("The session has ended");
});

test("`attach` lets the user choose, and names the key that their own tmux passes on", async () => {
  const world = await testWorld({ agents: [], config });
  await Promise.all([toy(world, "Cart totals"), toy(world, "Cart tax"), toy(world, "Login")]);
  expect(await refusal(world, 2, ["attach"])).toMatch(/needs a terminal[^]*Login/);
  const desk = await world.desk(["attach", "cart"], SMALL);
  expect(await desk.waitFor(/> cart +1\/2/)).not.toContain("Login");
  await desk.tmux.run(["set-option", "-g", "prefix", "C-q"]);
  await desk.press("Down", "Enter");
  await desk.waitFor("Ctrl+^ sessions");
});

test("titles name sessions, also on a joined machine, and one that is away costs only its own rows", async () => {
  const [front, far] = await Promise.all([testWorld({ agents: [], config }), testWorld({ agents: [], config })]);
  const [near, old, there] = await Promise.all([
    toy(front, "Café menu"),
    toy(front, "Old menu"),
    toy(far, "Café till"),
  ]);
  await old.close();
  await joinWorld(front, far, "attic");
  const idOf = async (name: string): Promise<string> => (await json<Session>(front, ["show", name])).sessionId;
  await titled(old, `Old menu ${near.id.slice(0, 6)}`);
  expect(await Promise.all(["MENU", "old", near.id.slice(0, 6), there.id.slice(0, 8)].map(idOf))).toEqual(
    [near, old, near, there].map(({ id }) => id),
  );
  expect(await refusal(front, 2, ["close", "cafe"])).toMatch(/more than one title[^]*Café menu[^]*attic:.*Café till/);
  expect(await refusal(front, 1, ["send", "old", "hello"])).toContain("give its id or its whole title");
  expect(await refusal(front, 1, ["restore", "cafe"])).toContain("give its id or its whole title");

  const sent = await json<{ sessionId: string }>(front, ["send", "till", "hello", "--wait"]);
  expect(sent).toMatchObject({ sessionId: there.id, turn: { outcome: "completed" } });
  expect(await printed(front, ["ls"])).toMatch(/attic:project-1.*Café till/);
  expect(await printed(front, ["close", "till"])).toContain("on attic");
  expect((await there.session()).state).toBe("saved");

  await far.killDaemon();
  await machineIn(front, "attic", "offline");
  expect(await front.cli(["ls"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Café menu"),
    stderr: expect.stringContaining("The sessions of attic are left out"),
  });
  // The one that was meant may be on the machine that is away.
  expect(await refusal(front, 1, ["close", "cafe"])).toContain("give its id or its whole title");
  expect(await printed(front, ["close", "cafe menu"])).toContain("Closed");
});
