import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { allowedTurn, nextRequest, readLargeFile } from "../../support/trim.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();

test("behind the context meter: trim a call mid-turn, then undo it in spite of a background command", async () => {
  const chat = await Chat.start(world(), "claude");
  const large = await readLargeFile(chat, "large");
  const small = await readLargeFile(chat, "small", 30);
  const phone = await phones.inChat(chat);
  const sheet = phone.page.getByRole("dialog", { name: "Trim context" });
  await chat.hold("turn");

  await phone.page.getByRole("button", { name: /context: trim$/ }).tap();
  await expectTexts(sheet.locator("label"), [/^All 2 calls/, /^cat large.txt\s+5 kB/, /^cat small.txt/]);
  await sheet.getByText(/misses the prompt cache.*loses its earlier thinking/).waitFor();
  await sheet.getByRole("checkbox", { name: "cat large.txt" }).check();
  await phone.button("Trim 5 kB").tap();
  await sheet.getByText("It waits for the agent to be idle").waitFor();
  world().model.release("turn");
  await sheet.getByText("Trimmed 1 tool call").waitFor();
  await expectTexts(sheet.locator("label"), [/^cat small.txt/]);
  const trimmed = await nextRequest(chat, "trimmed");
  expect([trimmed.includes(large), trimmed.includes(small)]).toEqual([false, true]);

  await allowedTurn(chat, 'call:Bash {"command":"sleep 987","run_in_background":true}');
  await sheet.getByRole("alert").getByText("sleep 987").waitFor();
  await phone.button("Undo anyway").tap();
  await sheet.getByText("The trimmed output is back").waitFor();
  expect(await nextRequest(chat, "restored")).toContain(large);
});
