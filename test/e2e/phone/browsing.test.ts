// Finding, starting and reading sessions.
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { scrollUntil } from "../../support/scrolling.ts";
import { sharedWorld } from "../../support/shared-world.ts";

const world = sharedWorld({ agents: ["claude", "codex"] });
const phones = sharedPhones();

test("a long saved chat is found by search, opens at its end, and loads its start on the way up", async () => {
  const [chat, other] = await Promise.all([Chat.start(world(), "codex"), Chat.start(world(), "codex")]);
  const words = Array.from({ length: 30 }, (_, index) => `needle ${index}.`);
  for (const word of words) await chat.send(`say:${word}`);
  await chat.replied(words.at(-1)!);
  await chat.close();

  const phone = await phones.paired(world());
  const rows = phone.page.getByRole("listitem");
  await expectTexts(rows, [/project/, /project/]);
  await phone.page.getByRole("searchbox").fill("needle");
  await expectTexts(rows, [/needle/]);
  await rows.tap();
  await expectTexts(phone.replies().last(), [words.at(-1)!]);
  const log = phone.page.getByRole("log");
  const toEnd = (): Promise<number> => log.evaluate((view) => view.scrollHeight - view.scrollTop - view.clientHeight);
  await expect.poll(toEnd, { timeout: 20_000 }).toBeLessThan(2);

  await scrollUntil(phone, "up", phone.replies().getByText(words[0]!));
  await phone.button("Latest").tap();
  await expect.poll(toEnd, { timeout: 20_000 }).toBeLessThan(2);

  await phone.page.goBack();
  await expectTexts(rows, [/needle/]);
  await other.close();
});

test("api-trouble: a retry shows in the chat and on Home, and clears when the turn is stopped", async () => {
  const chat = await Chat.start(world(), "claude");
  const phone = await phones.inChat(chat);
  // After a 529, Claude Code gives up within seconds.
  await phone.send("fail:500");
  await expectTexts(phone.page.getByRole("alert"), [/^Retrying/]);
  await phone.button("Back").tap();
  await phone.page.getByRole("link", { name: "Retrying" }).tap();
  await phone.stop();
  await chat.until("idle");
  await expectTexts(phone.page.getByRole("alert"), []);
  await chat.close();
});

test("New offers the last project and agent, and names the fix for an agent that is missing", async () => {
  const last = await Chat.start(world(), "codex");
  await last.close();
  const phone = await phones.paired(world());
  const { page } = phone;
  await page.getByRole("link", { name: "New session", exact: true }).tap();
  await page.getByText("Missing an agent?").tap();
  expect(await page.getByRole("radio", { name: "Gemini CLI" }).count()).toBe(0);
  await page.getByText("npm install -g @google/gemini-cli").waitFor();

  await page.getByRole("textbox", { name: "Prompt" }).fill("say:two taps");
  await phone.button("Start").tap();
  await expectTexts(phone.replies(), ["two taps"]);
  expect(await world().api.activeSessions()).toMatchObject([{ adapter: "codex", cwd: last.cwd }]);
});

test("the New screen has the daemon prepare a start in its project", async () => {
  const cwd = await world().project();
  const { page } = await phones.paired(world());
  const answered = page.waitForResponse("**/api/sessions/prepare");
  await page.goto(`${world().url}/new?cwd=${encodeURIComponent(cwd)}`);
  const response = await answered;
  expect([response.status(), response.request().postDataJSON()]).toEqual([200, { cwd }]);
});
