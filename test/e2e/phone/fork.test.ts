import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { allowedTurn } from "../../support/trim.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();
const [ONE, TWO] = ["run:echo one > a.txt", "run:echo two > a.txt"];

async function twoTurns(): Promise<Chat> {
  const chat = await Chat.start(world(), "claude");
  for (const prompt of [ONE, TWO]) await allowedTurn(chat, prompt);
  return chat;
}

const textIn = (folder: string): string => fs.readFileSync(join(folder, "a.txt"), "utf8");

test("a prompt forks into a worktree, which the session's menu removes", async () => {
  const phone = await phones.inChat(await twoTurns());
  const sheet = phone.page.getByRole("dialog");
  await phone.button("Edit or fork").nth(1).tap();
  await sheet.getByText("Fork…").tap();
  await sheet.getByRole("radio", { name: "A worktree of its own" }).check();
  await stop(phone, "fork sheet", phone.button("Fork"));
  await phone.button("Fork").tap();
  await stop(phone, "fork's chat", phone.page.getByRole("link", { name: /^Forked from/ }));
  const [site] = await world().api.forks.worktrees();
  expect(textIn(site!.worktree)).toBe("one\n");
  await phone.button("Changes").tap();
  await phone.page.getByRole("radio", { name: "Session start" }).check();
  await stop(phone, "changes before any turn", phone.page.getByText("No turn yet"));
  await phone.page.goBack();

  await phone.button("More").tap();
  await stop(phone, "fork's menu", sheet.getByText("Remove its worktree…"));
  await sheet.getByText("Remove its worktree…").tap();
  await sheet.getByRole("region", { name: "New files" }).getByText("a.txt").waitFor();
  await sheet.getByRole("checkbox", { name: "Discard this work" }).check();
  await stop(phone, "removal", phone.button("Discard and remove"));
  await phone.button("Discard and remove").tap();
  await sheet.waitFor({ state: "detached" });
  expect(fs.existsSync(site!.worktree)).toBe(false);
  await phone.page.getByRole("link", { name: /^Forked from/ }).tap();
  await expectTexts(phone.prompts(), [ONE, TWO]);
});

test("edit and send again keeps the words through a refusal and a reload, and overwrites only what it has named", async () => {
  const chat = await twoTurns();
  const phone = await phones.inChat(chat, { viewport: { width: 1440, height: 900 } });
  const sheet = phone.page.getByRole("dialog");
  const box = sheet.getByRole("textbox", { name: "Edited prompt" });
  async function open(): Promise<void> {
    await phone.button("Edit or fork").nth(1).tap();
    await sheet.getByText("Edit and send again…").tap();
    await sheet.getByRole("list", { name: "Files to restore" }).getByText("a.txt").waitFor();
  }
  await open();
  expect(await box.inputValue()).toBe(TWO);
  await box.fill("say:better");
  world().sandbox.writeFile(join(chat.cwd, "a.txt"), "mine\n");
  await phone.button("Restore and send").tap();
  await stop(phone, "again, refused", phone.button("Overwrite and send"));
  expect([textIn(chat.cwd), await box.inputValue()]).toEqual(["mine\n", "say:better"]);

  await phone.page.reload();
  await open();
  await phone.button("Overwrite and send").tap();
  await expectTexts(phone.replies(), ["done", "better"]);
  expect([textIn(chat.cwd), chat.modelSaw("say:better")]).toEqual(["one\n", [ONE, "say:better"]]);
});
