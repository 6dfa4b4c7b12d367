// Reading a conversation: its cards, and a view that stays where the reader put it.
import { readFileSync } from "node:fs";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { ClaudeFile } from "../../support/claude-file.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { expectTexts } from "../../support/phone.ts";
import type { Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { expectInView, jumpsWhileScrolling } from "../../support/scrolling.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { waitFor } from "../../support/wait.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();

async function saved(write: (file: ClaudeFile, cwd: string) => void): Promise<Chat> {
  const cwd = await world().project();
  const file = new ClaudeFile(world(), cwd);
  write(file, cwd);
  file.save();
  const { sessionId } = await waitFor("the saved session", () => world().api.session(file.id));
  return new Chat(world(), sessionId, cwd);
}

async function open(phone: Phone, name: string): Promise<Locator> {
  const card = phone.tools().filter({ has: phone.page.getByRole("button", { name }) });
  await card.getByRole("button", { name }).first().tap();
  return card;
}

async function copied(phone: Phone, label: string, within: Locator): Promise<string> {
  await phone.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await phone.button(label, within).tap();
  await phone.button("Copied", within).waitFor();
  return phone.page.evaluate(() => navigator.clipboard.readText());
}

test("each kind of tool call opens to its own card, and code can be copied", async () => {
  const code = 'const name = "<b>";\n\treturn name;';
  const todos = [
    { content: "Find it", status: "completed" },
    { content: "Fix it", status: "in_progress" },
    { content: "Test it", status: "pending" },
  ];
  const chat = await saved((file, cwd) =>
    file
      .prompt("Go")
      .tool("Bash", { command: "make\nmake check" }, "\x1b[31m2 failed\x1b[0m", true)
      .tool("Read", { file_path: `${cwd}/a.py` }, "7\timport os\n8\tprint(1)")
      .tool("Edit", { file_path: `${cwd}/b.ts`, old_string: "let a;", new_string: "const a = 1;" }, "Updated.")
      .tool("Write", { file_path: `${cwd}/c.go`, content: "package c\n" }, "Created.")
      .tool("Grep", { pattern: "needle", glob: "*.md" }, "README.md")
      .tool("WebFetch", { url: "https://example.com/a", prompt: "Sum up" }, "It is **short**.")
      .tool("TodoWrite", { todos }, "Modified.")
      .tool("mcp__issues__get", { number: 12 }, '{"id":12345678901234567890}')
      .reply(`Like this:\n\n\`\`\`ts\n${code}\n\`\`\``),
  );
  const phone = await phones.inChat(chat);
  const run = phone.page.getByRole("button", { name: "8 steps 1 command, 1 read, 2 edits, 4 other +2 −1 1 failed" });
  await run.waitFor();
  expect(await phone.tools().count()).toBe(0);
  await run.tap();
  await expectTexts(phone.tools(), [
    /^Run\s+make make check\s+failed$/,
    /^Read\s+a\.py\s+done$/,
    /^Edit\s+b\.ts\s+\+1 −1\s+done$/,
    /^Write\s+c\.go\s+\+1\s+done$/,
    /^Search\s+needle\s+done$/,
    /^Web\s+https:\/\/example\.com\/a\s+done$/,
    /^To-do\s+Fix it\s+1\/3$/,
    /^MCP\s+issues: get\s+done$/,
  ]);

  const reply = phone.replies().last();
  await expectTexts(reply.locator(".syntax-keyword"), ["const", "return"]);
  expect(await copied(phone, "Copy", reply)).toBe(code);

  const shell = await open(phone, "Run");
  await expectTexts(shell.locator("pre"), ["make\nmake check", "2 failed"]);
  expect(await copied(phone, "Copy command", shell)).toBe("make\nmake check");

  const read = await open(phone, "Read");
  await expectTexts(read.locator("[data-line='7'] .syntax-keyword"), ["import"]);
  expect(await copied(phone, "Copy text", read)).toBe("import os\nprint(1)");

  const edit = await open(phone, "Edit");
  await expectTexts(edit.locator(".diff-removed, .diff-added"), ["-let a;", "+const a = 1;"]);
  await expectTexts(edit.locator(".syntax-keyword"), ["let", "const"]);
  await expectTexts((await open(phone, "Write")).locator(".diff-added .syntax-keyword"), ["package"]);

  const search = await open(phone, "Search");
  await expectTexts(search.locator("dd, pre"), ["needle", "*.md", "README.md"]);

  const web = await open(phone, "Web");
  expect(await web.getByRole("link").getAttribute("href")).toBe("https://example.com/a");
  await expectTexts(web.locator("strong"), ["short"]);

  const steps = (await open(phone, "To-do")).getByRole("listitem");
  await expectTexts(steps.filter({ has: phone.page.getByRole("img", { name: "In progress" }) }), ["Fix it"]);
  await expectTexts(steps.filter({ has: phone.page.getByRole("img", { name: "Done" }) }), ["Find it"]);

  await expectTexts((await open(phone, "MCP")).locator("dd, pre"), ["12", '{\n  "id": 12345678901234567890\n}']);
});

test("the view does not move by itself: not as pages load, text streams, or the daemon restarts", async () => {
  const chat = await saved((file) => file.turns(100));
  await world().api.resume({ sessionId: chat.id });
  await chat.until("idle");
  const phone = await phones.inChat(chat);
  await expectInView(phone.replies().last().locator("pre"));

  // At the end, the view follows the text, also once that is taller than the screen.
  await phone.send("slow:5000");
  await phone.replies().last().getByText("w40").waitFor();
  await expectInView(phone.page.locator(".activity"));
  // From within the growing reply, back through two more pages.
  expect(await jumpsWhileScrolling(phone, -300, "prompt 60")).toEqual([]);
  expect(await phone.page.getByRole("article").count()).toBeLessThan(50);

  const card = await open(phone, "part61");
  const place = await card.boundingBox();
  await phone.stop();
  await chat.until("idle");
  await world().killDaemon();
  await phone.banner("Offline").waitFor();
  await world().startDaemon();
  await phone.banner("Offline").waitFor({ state: "detached" });
  await chat.say("later");
  await chat.close();
  await phone.button("Resume").waitFor();
  expect(await card.boundingBox()).toEqual(place);

  // A row that has scrolled out of the document comes back open.
  await jumpsWhileScrolling(phone, -500, "prompt 52");
  expect(await card.count()).toBe(0);
  expect(await jumpsWhileScrolling(phone, 300, "prompt 62")).toEqual([]);
  await expectTexts(card.locator("pre").last(), ["passed"]);

  await phone.button("Latest").tap();
  await expectInView(phone.replies().filter({ hasText: "later" }));
});

test("a picture shows and enlarges, and a long prompt is folded", async () => {
  const png = readFileSync(new URL("../../../src/clients/web/public/icon-192.png", import.meta.url), "base64");
  const phone = await phones.inChat(
    await saved((file) => file.prompt("Look", [png]).reply("Seen").prompt("log\n".repeat(99))),
  );
  const height = async (): Promise<number> => (await phone.prompts().last().boundingBox())!.height;
  await phone.button("Picture").tap();
  const enlarged = phone.page.getByRole("img", { name: "Picture, enlarged" });
  await expect.poll(() => enlarged.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(192);
  await phone.button("Done").tap();

  expect(await height()).toBeLessThan(400);
  await phone.button("Show all").tap();
  await expect.poll(height).toBeGreaterThan(1500);
});

test("a large output comes when asked for, and only what is in view is drawn", async () => {
  const output = Array.from({ length: 100_000 }, (_, index) => `line ${index}`).join("\n");
  const phone = await phones.inChat(
    await saved((file) => file.prompt("Count").tool("Bash", { command: "seq" }, output)),
  );
  const card = await open(phone, "Run");
  await phone.button("Show all").tap();
  expect(await copied(phone, "Copy output", card)).toHaveLength(output.length);
  const pane = card.locator("pre").last();
  const scrollDown = (): Promise<string> =>
    pane.evaluate((view) => (view.scrollTo(0, view.scrollHeight), view.textContent));
  await expect.poll(scrollDown, { timeout: 20_000 }).toMatch(/line 99999$/);
  expect((await scrollDown()).length).toBeLessThan(30_000);
});

eachAgent(({ agent, world: own, shared }) => {
  test("an opened subagent shows the steps that it takes from then on", async () => {
    const chat = await shared();
    const phone = await phones.inChat(chat);
    await phone.send("sub:hold:inner");
    const steps = (await open(phone, "Subagent")).first().getByRole("group", { name: "Subagent's steps" });
    await waitFor("the subagent's call", () => own().model.subagentRequests.length);
    own().model.release("inner");
    const last = FACTS[agent].subagentEndsWith ?? "released inner";
    await steps.getByRole("article").filter({ hasText: last }).waitFor();
  });
});
