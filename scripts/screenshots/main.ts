// Makes the manual's pictures, and prints the commands of its guides with their output. The app and the agents are the real
// ones, with a scripted model, in a throw-away home.
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { launchBrowser } from "../../test/support/browser.ts";
import { Chat } from "../../test/support/chat.ts";
import { type AgentId, waitFor, World } from "../../test/support/world.ts";
import { DESKTOP, openApp, PHONE, shoot } from "./camera.ts";
import { FILES, FIX, RACE, RACE_CHECK, storyTurn, WORK } from "./story.ts";

const world = await World.create({ model: { improvise: storyTurn }, config: { tasks: { returns: 0 } } });
const browser = await launchBrowser();
try {
  const shop = await makeShop();
  const phone = await openApp(browser, world, PHONE);
  const fix = await startSessions(shop);
  await showApproval(fix, phone, await openApp(browser, world, DESKTOP));
  await showUndo(fix, phone);
  await showScripts(shop, phone);
  await showRace(shop, phone);
  await showLimit(shop, phone);
} finally {
  await browser.close();
  await world.dispose();
}

async function makeShop(): Promise<string> {
  const cwd = await world.project("shop");
  for (const [name, content] of Object.entries(FILES)) world.sandbox.writeFile(join(cwd, name), content);
  await world.sandbox.output(["git", "add", "."], { cwd });
  await world.sandbox.output(["git", "commit", "-m", "Add the cart"], { cwd });
  return cwd;
}

async function begin(agent: AgentId, cwd: string, title: string, prompt = title): Promise<Chat> {
  const chat = await Chat.start(world, agent, { cwd, permissionMode: "edit" });
  await world.api.label(chat.id, { title });
  await chat.send(prompt);
  return chat;
}

async function print(cwd: string, ...args: string[]): Promise<void> {
  const { stdout, stderr } = await world.cli(args, { cwd });
  console.log(`$ codetap ${args.join(" ")}\n${stdout}${stderr}`);
}

function finished(chat: Chat): Promise<unknown> {
  return chat.sessionWhere("its turn's end", ({ lastTurn }) => lastTurn && lastTurn.outcome !== "running");
}

/** Gives the session that waits for an approval. */
async function startSessions(shop: string): Promise<Chat> {
  const earlier = await begin("codex", shop, "Review the checkout flow");
  await finished(earlier);
  await earlier.close();
  await finished(await begin("gemini", await world.project("website"), "Write the release notes"));
  await (await begin("codex", await world.project("api"), WORK)).until("busy");
  const fix = await begin("claude", shop, "Fix negative totals", FIX);
  await fix.request("approval", "npm test");
  return fix;
}

async function showApproval({ id, cwd }: Chat, phone: Page, desktop: Page): Promise<void> {
  const allow = (page: Page): Locator => page.getByRole("button", { name: "Allow", exact: true, disabled: false });
  const code = (page: Page, file: string): Locator =>
    page.getByRole("article", { name: file }).locator(".syntax-keyword");
  await print(cwd, "ls");
  await print(cwd, "inbox");
  await shoot("home", phone.getByText("Review the checkout flow"), allow(phone));
  await desktop.goto(`${world.url}/s/${id}`);
  await shoot("desktop", code(desktop, "cart.js"), code(desktop, "cart.test.js"), allow(desktop));
  await desktop.close();
  await phone.goto(`${world.url}/s/${id}`);
  await shoot("chat", phone.locator("strong", { hasText: "no coupon" }), allow(phone));
  await phone.emulateMedia({ colorScheme: "dark" });
  await phone.getByRole("button", { name: "Changes" }).tap();
  await shoot("changes", code(phone, "cart.js"), code(phone, "cart.test.js"));
  await phone.emulateMedia({ colorScheme: "light" });
  await phone.goBack();
  await allow(phone).tap();
}

async function showUndo({ id, cwd }: Chat, phone: Page): Promise<void> {
  await phone.getByRole("button", { name: /^Finished in.*2 files/ }).tap();
  await shoot("turn", phone.getByRole("button", { name: /^See its changes/ }));
  for (const args of [["turns"], ["restore"], ["restore", "--undo"]]) await print(cwd, ...args, id.slice(0, 4));
}

async function showScripts(cwd: string, phone: Page): Promise<void> {
  const schema = join(cwd, "..", "verdict.json");
  world.sandbox.writeFile(schema, '{"type":"object","properties":{"risky":{"type":"boolean"}},"required":["risky"]}');
  await print(cwd, "run", "Sum up this project");
  await print(cwd, "run", "--adapter", "codex", "--schema", schema, "Is this change risky?");
  await print(cwd, "run", "--name", "nightly", "What changed since last time?");
  await phone.goto(world.url);
  await phone.getByText(/^Scripted runs/).tap();
  await shoot("runs", phone.getByRole("region", { name: "Scripted runs" }).getByText("Sum up this project"));
}

async function showRace(cwd: string, phone: Page): Promise<void> {
  await phone.goto(`${world.url}/new?cwd=${encodeURIComponent(cwd)}`);
  await phone.getByRole("textbox", { name: "Prompt" }).fill(RACE);
  await phone.getByRole("button", { name: "Own worktree" }).tap();
  await phone.getByRole("textbox", { name: "Checks" }).fill("npm test");
  await shoot("new", phone.getByRole("button", { name: "Start", disabled: false }));
  const entrants = ["claude", "codex", "gemini"].flatMap((agent) => ["--adapter", agent]);
  await print(cwd, "task", "new", ...entrants, "--mode", "edit", "--check", RACE_CHECK, RACE);
  const isOver = async (): Promise<boolean> =>
    (await world.api.tasks.list()).every(({ state }) => state === "ready" || state === "failed");
  await waitFor("the race's end", isOver, { timeoutMs: 120_000 });
  const { taskId = "", raceId = "" } = (await world.api.tasks.list())[0] ?? {};
  await print(cwd, "task", "list");
  await print(cwd, "task", "compare", taskId.slice(0, 4));
  await phone.goto(world.url);
  await phone.getByRole("region", { name: "Tasks for you" }).getByRole("link").tap();
  await shoot("race", phone.getByRole("button", { name: "Keep…" }));
  const [best] = (await world.api.tasks.compare(raceId)).tasks;
  await print(cwd, "task", "keep", best?.taskId.slice(0, 4) ?? "", "--discard");
}

async function showLimit(cwd: string, phone: Page): Promise<void> {
  world.model.setPlan("codex", [{ minutes: 300, usedPercent: 100, resetsAt: Math.floor(Date.now() / 1000) + 7200 }]);
  const chat = await begin("codex", cwd, "Add a queue for the emails");
  await finished(chat);
  await phone.goto(`${world.url}/s/${chat.id}`);
  await shoot("limit", phone.getByRole("button", { name: "Wait for the reset", disabled: false }));
  await print(cwd, "usage", "--by", "agent");
  await print(cwd, "send", chat.id.slice(0, 4), "--at", "07:30", "Run the slow tests");
}
