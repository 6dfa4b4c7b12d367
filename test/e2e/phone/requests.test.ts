// Answering each kind of request with a thumb.
import { expect, test } from "vitest";
import type { Question } from "../../model/dialect.ts";
import { ANY_AGENT } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { newChat } from "../../support/commands.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";

const world = sharedWorld({ agents: ["claude", "codex", ANY_AGENT] });
const phones = sharedPhones();

const lastToolResult = (): string | undefined => world().model.requests.at(-1)?.toolResults.at(-1);

test("a double tap answers one request, not also the one that takes its place", async () => {
  const chats = await Promise.all([Chat.start(world(), "codex"), Chat.start(world(), "codex")]);
  for (const chat of chats) {
    await chat.send("run:touch tapped");
    await chat.request("approval");
  }
  const phone = await phones.paired(world());
  const allow = phone.button("Allow", phone.request().first());
  const folded = phone.page.getByRole("region", { name: "Needs you" }).getByRole("button", { expanded: false });
  await expectTexts(phone.request(), [/touch tapped/]);
  await expectTexts(folded, [/touch tapped/]);
  await allow.tap({ trial: true });
  const { x, y, width, height } = (await allow.boundingBox())!;
  const spot = [x + width / 2, y + height / 2] as const;

  // The page's clock stands still, so the second tap is a quick one however slow this machine is.
  await phone.page.clock.install();
  await phone.page.clock.pauseAt(Date.now() + 60_000);
  await phone.page.touchscreen.tap(...spot);
  await expectTexts(folded, []);
  await expectTexts(phone.request(), [/touch tapped/]);
  expect(await allow.boundingBox()).toEqual({ x, y, width, height });
  await phone.page.touchscreen.tap(...spot);
  await phone.page.clock.resume();

  await phone.answer("Deny");
  const tools = await Promise.all(chats.map((chat) => chat.tool("touch tapped")));
  expect(tools).toMatchObject([{ status: "done" }, { status: "denied" }]);
  expect(chats.map((chat) => chat.has("tapped"))).toEqual([true, false]);
  await Promise.all(chats.map((chat) => chat.close()));
});

test("own-words: the model gets the ticked choices and the free text", async () => {
  const questions: Question[] = [
    { header: "Fruit", question: "Which fruit?", options: ["Apple", "Pear", "Plum"], multiple: true },
    { header: "Colour", question: "Which colour?", options: ["Red", "Blue"] },
  ];
  const chat = await Chat.start(world(), ANY_AGENT);
  const phone = await phones.inChat(chat);
  await phone.send(`ask:${JSON.stringify(questions)}`);
  for (const name of ["Apple", "Plum"]) await phone.request().getByRole("checkbox", { name }).tap();
  expect(await phone.button("Submit").isDisabled()).toBe(true);
  const colour = phone.request().getByRole("group", { name: "Which colour?" });
  await colour.getByRole("radio", { name: "Red" }).tap();
  await colour.getByRole("textbox").fill("sea green");
  await phone.page.reload();
  await phone.answer("Submit");

  await expectTexts(phone.replies(), ["done"]);
  expect(lastToolResult()).toMatch(/Apple, Plum.*sea green/s);
  expect(lastToolResult()).not.toMatch(/Pear|Red/);
  await expectTexts(phone.page.getByRole("article", { name: /^(Your answer|Prompt)$/ }).last(), [
    /^(Which fruit\? )?Apple, Plum\s.*sea green$/,
  ]);
  await chat.close();
});

test("a plan shows as Markdown, and can be sent back or approved", async () => {
  const chat = await Chat.start(world(), "claude", { permissionMode: "plan" });
  const phone = await phones.inChat(chat);
  await phone.send("plan:# Tidy up\\n\\n1. Sweep\\n2. Dust");
  await phone.request().getByRole("heading", { name: "Tidy up" }).waitFor();
  await expectTexts(phone.request().getByRole("listitem"), ["Sweep", "Dust"]);
  await phone.answer("Send back");
  await phone.request().getByRole("textbox").fill("Dust first");
  await phone.page.reload();
  await phone.answer("Send back");
  await expectTexts(phone.replies(), ["done"]);
  expect(lastToolResult()).toContain("Dust first");
  expect((await chat.until("idle")).permissionMode).toBe("plan");

  await phone.send("plan:# Dust, then sweep");
  await phone.request().getByRole("heading", { name: "Dust, then sweep" }).waitFor();
  await phone.answer("Approve and accept edits");
  await expectTexts(phone.replies(), ["done", "done"]);
  await expectTexts(phone.page.getByRole("article", { name: "Your answer" }), ["Dust first"]);
  await expectTexts(phone.page.getByText(/^(sent back|approved)$/), ["sent back", "approved"]);
  await phone.page.getByRole("button", { name: /^Model and mode: .* · Edit files/ }).waitFor();
  await chat.close();
});

test("the dialog of an untrusted folder has buttons, and the first prompt waits for it", async () => {
  const folder = await world().project("stranger", { trusted: false });
  const phone = await phones.paired(world());
  const sessionId = await phone.startSession({ folder, agent: "Claude Code", prompt: "say:trusted" });
  const trust = phone.request().getByRole("button", { name: /^Yes, I trust/ });
  await trust.waitFor();
  await expectTexts(phone.pending(), [/^say:trusted\s+Queued/]);
  await trust.tap();
  await expectTexts(phone.replies(), ["trusted"]);
  await expectTexts(phone.prompts(), ["say:trusted"]);
  await world().api.close(sessionId);
});

test("keyboard: with little room and a long draft, the input and every button stay within reach", async () => {
  const chat = await Chat.start(world(), "claude");
  const phone = await phones.inChat(chat, { viewport: { width: 360, height: 640 } });
  await chat.send(`run:touch reached ${"and-another-file ".repeat(30)}`);
  await phone.request().waitFor();
  await phone.composer().fill("A long draft.\n".repeat(30));
  await phone.page.setViewportSize({ width: 360, height: 340 });

  for (const control of [phone.composer(), ...["Send", "Allow", "Deny"].map((name) => phone.button(name))]) {
    const shown = () =>
      control.evaluate((element) => {
        const { x, width, top, bottom } = element.getBoundingClientRect();
        return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(x + width / 2, y)));
      });
    await expect.poll(shown, { timeout: 20_000, message: String(control) }).toBe(true);
  }
  await phone.answer("Allow");
  expect(await chat.tool("touch reached")).toMatchObject({ status: "done" });
  await chat.close();
});

test("the card says what an answer for the whole session covers", async () => {
  const chat = await Chat.start(world(), "claude");
  const phone = await phones.inChat(chat);
  await chat.send("run:git commit -m x");
  await expectTexts(phone.request(), [/Allow for this session covers any command that starts with "git commit"\./]);
  await chat.close();
});

test("the question about another provider offers no terminal, since no agent runs", async () => {
  const chat = await newChat(world(), ["--adapter", "claude"], { env: { ANTHROPIC_AUTH_TOKEN: "one" } });
  await chat.say("one");
  await chat.close();
  await world().cli(["--resume", chat.id, "--detach"], { cwd: chat.cwd, env: { ANTHROPIC_AUTH_TOKEN: "another" } });
  const phone = await phones.inChat(chat);
  await expectTexts(phone.request(), [/ANTHROPIC_AUTH_TOKEN was set, and is now different/]);
  expect(await phone.request().getByRole("link").allInnerTexts()).toEqual([]);
  await phone.answer("Not now");
  await expectTexts(phone.request(), []);
});
