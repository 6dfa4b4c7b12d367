// How a turn ended, and what that means for the queue, as the phone shows it.
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";

const world = sharedWorld({ agents: ["codex"] });
const phones = sharedPhones();

test("Stop holds the queue until one tap, an edit holds its message, and Home shows a failed turn", async () => {
  const chat = await Chat.start(world(), "codex");
  const phone = await phones.inChat(chat);
  await chat.hold("stopped");
  for (const word of ["one", "two"]) await phone.send(`say:${word}`);
  await expectTexts(phone.pending(), [/Queued/, /Queued/]);
  await phone.stop();
  await expectTexts(phone.pending(), [/Held · The turn was stopped/, /Held/]);
  await expectTexts(phone.replies(), [/holding stopped\s+Stopped before it finished/]);
  await phone.button("Send the 2 held messages").tap();
  await chat.replied("two");

  await chat.hold("edited");
  const message = await chat.send("say:old");
  await phone.button("Edit", phone.pending()).tap();
  await phone.page.getByRole("textbox", { name: "Edited message" }).fill("say:new");
  world().model.release("edited");
  await chat.message(message, "queued", "edit");
  await phone.button("Save").tap();
  await chat.replied("new");
  expect(chat.modelSaw("say:old")).toBeUndefined();

  await phone.send("/model gpt-5.5");
  await chat.sessionWhere("the model", ({ model }) => model === "gpt-5.5");

  await phone.send("fail:400");
  const { lastTurn } = await chat.sessionWhere("the failure", ({ lastTurn }) => lastTurn?.outcome === "failed");
  await phone.button("Back").tap();
  await phone.home();
  const row = phone.page.getByRole("link").filter({ hasText: "Failed" });
  await expect.poll(() => row.innerText()).toContain(lastTurn?.reason?.slice(0, 20));
  expect((await world().cli(["-A"])).stdout).toMatch(/failed/);
});
