// Records the real CLIs' screens at three widths, for the tests of the screen readers. Run it after pinning a new CLI:
//   npm run build && node scripts/run-ts.mjs scripts/record-screens.ts
// With AGENT and NAME, it records that agent alone into NAME.json. TEST_AGENTS can then name another release of it.
import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { plainText } from "../src/protocol/text.ts";
import { Chat } from "../test/support/chat.ts";
import { type AgentId, AGENTS, waitFor, World } from "../test/support/world.ts";

const WIDTHS = [60, 80, 200];
const FOLDER = "test/fixtures/screens";
/** A reply that looks like the dialogs of all three. */
const QUOTE = [
  "```",
  "─".repeat(40),
  "Trust this folder? Do you trust the files in this folder?",
  "Select login method: Enter Gemini API Key. Sign in with ChatGPT",
  "Do you want to proceed? Allow execution of [Shell]?",
  "❯ 1. Yes",
  "● 1. Allow once",
  "› 1. Yes, proceed (y)",
  "  2. No",
  "enter to confirm · esc to interrupt (esc to cancel, 1s)",
  "✻ 500 boom · retrying in 1s · attempt 3/10 (Attempt 3/10)",
  "```",
].join("\\n");

mkdirSync(FOLDER, { recursive: true });
const [only, name] = process.argv.slice(2);
for (const { id } of AGENTS.filter((agent) => agent.id === (only ?? agent.id))) {
  const world = await World.create({ agents: [id] });
  try {
    writeFileSync(`${FOLDER}/${name ?? id}.json`, `${JSON.stringify(await record(world, id), null, 1)}\n`);
  } catch (error) {
    console.error(await world.diagnose());
    throw error;
  } finally {
    await world.dispose();
  }
}

async function record(world: World, agent: AgentId): Promise<object> {
  const screens: Record<string, object> = {};
  const shoot = async (name: string): Promise<void> => {
    for (const width of WIDTHS) screens[`${name} ${width}`] = await capture(world, width);
  };
  const chat = await Chat.launch(world, agent, { cwd: await world.project("project", { trusted: false }) });
  const press = (...keys: string[]): Promise<unknown> => world.api.pressKeys(chat.id, { keys });

  await chat.request("dialog");
  await shoot("trust");
  const trust = await chat.request("dialog");
  await world.api.answer(trust.id, { option: trust.options.find(({ label }) => /^(Yes|Trust)/.test(label))?.id ?? "" });
  await chat.until("idle");
  await shoot("idle");

  await chat.send(`say:${QUOTE}`);
  await chat.replied("2. No");
  await shoot("quote");

  await chat.hold("busy");
  await shoot("busy");
  world.model.release("busy");
  await chat.until("idle");

  await chat.send("run:touch a-file-with-a-rather-long-name another-file-with-a-long-name");
  await chat.request("approval");
  await shoot("approval");
  await world.api.answer((await chat.request("approval")).id, { option: "deny" });
  await chat.until("idle");

  await world.api.pressKeys(chat.id, { text: "/model ", keys: ["Enter"] });
  await chat.request("dialog");
  await shoot("picker");
  await press("Escape");
  await chat.until("idle");

  await world.api.pressKeys(chat.id, { text: "half a line that is long enough to wrap when the pane is narrow" });
  await shoot("draft");
  return screens;
}

async function capture({ tmux, home }: World, width: number): Promise<object> {
  await tmux.run(["resize-window", "-x", String(width), "-y", "40"]);
  const look = (): Promise<string> => tmux.run(["capture-pane", "-p", "-e"]);
  await sleep(1200);
  await waitFor("the screen to be drawn", async () => plainText(await look()).trim());
  const [rows, about] = await Promise.all([
    look(),
    tmux.run(["display-message", "-p", "#{cursor_x} #{cursor_y} #{cursor_flag} #{pane_title}"]),
  ]);
  const [, x, y, shown, title] = /^(\d+) (\d+) (\d) (.*)/.exec(about) ?? [];
  const anonymous = rows.replaceAll(home, "/home/user".padEnd(home.length, "_"));
  // Only the cursor's row needs its colours.
  const styled = anonymous.split("\n").map((row, index) => (index === Number(y) ? row : plainText(row).trimEnd()));
  return {
    title: /^[◇✦✋✳◐\d]/u.test(title ?? "") ? title?.trim() : "",
    cursor: { x: Number(x), y: Number(y), isShown: shown === "1" },
    styled,
  };
}
