// Writing to an agent, and steering it.
import { expect, test } from "vitest";
import { ANY_AGENT, variants } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";

const world = sharedWorld({ agents: ["claude", "codex", ANY_AGENT] });
const phones = sharedPhones();

test("locked-phone: messages queued during a turn run in order after the browser has closed", async () => {
  const chat = await Chat.start(world(), ANY_AGENT);
  const phone = await phones.inChat(chat);
  await chat.hold("locked");
  const prompts = ["say:one", "say:two", "say:three"];
  for (const prompt of prompts) await phone.send(prompt);
  await expectTexts(
    phone.pending(),
    prompts.map((prompt) => new RegExp(`^${prompt}\\s+Queued`)),
  );
  await phone.close();
  world().model.release("locked");
  await chat.replied("three");
  expect(chat.modelSaw("say:three")).toEqual(["hold:locked", ...prompts]);
  await chat.close();
});

test("a queued message can be edited, cancelled, or sent now", async () => {
  const chat = await Chat.start(world(), "claude");
  const phone = await phones.inChat(chat);
  await chat.hold("queue");
  for (const word of ["draft", "never", "urgent"]) await phone.send(`say:${word}`);
  await expectTexts(phone.pending(), [/Queued/, /Queued/, /Queued/]);

  await phone.button("Edit", phone.pending().first()).tap();
  await phone.page.getByRole("textbox", { name: "Edited message" }).fill("say:edited");
  await phone.page.reload();
  await phone.button("Edit", phone.pending().first()).tap();
  await phone.button("Save").tap();
  await phone.button("Cancel", phone.pending().nth(1)).tap();
  await expectTexts(phone.pending(), [/^say:edited/, /^say:urgent/]);

  await phone.button("Send now", phone.pending().last()).tap();
  await expectTexts(phone.replies().last(), ["edited"]);
  await expectTexts(phone.prompts(), ["hold:queue", "say:urgent", "say:edited"]);
  await expectTexts(phone.pending(), []);
  await chat.close();
});

test("Stop ends a turn, and Enter while a word is being composed sends nothing", async () => {
  const chat = await Chat.start(world(), "codex");
  // With a keyboard, Enter sends.
  const phone = await phones.inChat(chat, { isMobile: false, hasTouch: false });
  await chat.hold("stop");
  await phone.button("Stop").click();
  await chat.until("idle");

  const devtools = await phone.page.context().newCDPSession(phone.page);
  await phone.composer().fill("say:");
  await devtools.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await devtools.send("Input.insertText", { text: "日本" });
  await phone.page.keyboard.press("Enter");
  await expectTexts(phone.prompts(), ["hold:stop", "say:日本"]);
  await chat.close();
});

test.each(variants(["claude", "codex"]))("picker: /model opens our sheet, and %s uses the choice", async (agent) => {
  const chat = await Chat.start(world(), agent);
  const phone = await phones.inChat(chat);
  await chat.say("before");
  const before = world().model.requests.at(-1)?.model;
  const { models } = await world().api.choices(chat.id);
  const choice = models.findLast(({ id }) => !before?.includes(id))!;

  await phone.send("/model");
  const sheet = phone.page.getByRole("dialog", { name: "Model and mode" });
  const radio = { name: choice.label, exact: true };
  await sheet.getByRole("radio", radio).tap();
  await sheet.getByRole("radio", { ...radio, checked: true, disabled: false }).waitFor();
  await phone.button("Done").tap();

  await phone.send("say:after");
  await expectTexts(phone.replies(), ["before", "after"]);
  expect(world().model.requests.at(-1)?.model).toContain(choice.id);
  await phone.page.getByRole("button", { name: `Model and mode: ${(await chat.session()).model}` }).tap();
  await sheet.getByRole("radio", { ...radio, checked: true }).waitFor();
  await chat.close();
});
