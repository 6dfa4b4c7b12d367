// The wait for a limit, and a message for later, in the app.
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";

const DESKTOP = { viewport: { width: 1440, height: 900 }, isMobile: false, hasTouch: false };
const world = sharedWorld({ agents: ["codex"] });
const phones = sharedPhones();

test("a limit is asked about once, and the chat, Home and `codetap ls` say until when it waits", async () => {
  const { model } = world();
  const chat = await Chat.start(world(), "codex");
  const phone = await phones.inChat(chat);
  const { page } = phone;
  model.setPlan("codex", [{ minutes: 300, usedPercent: 100, resetsAt: Math.floor(Date.now() / 1000) + 7200 }]);
  await phone.send("Fix the cart");
  await stop(phone, "limit request", phone.request().getByText(/the work goes on/));
  await phone.answer("Wait for the reset");
  await stop(phone, "limit bar", page.getByRole("region", { name: "Limit" }).getByText(/goes on (at|on)/));
  await chat.close();
  expect(await printed(world(), ["ls"])).toMatch(/limit reached.*\n +It goes on (at|on) /);
  await page.goto(world().url);
  await stop(phone, "limit on Home", page.getByRole("region", { name: "Working" }).getByText(/goes on (at|on)/));
  const desktop = await phones.inChat(chat, DESKTOP);
  await stop(desktop, "limit on a desktop", desktop.button("Try now"));

  model.setPlan("codex", []);
  await desktop.button("Try now").click();
  await chat.replied("ok");
  await desktop.page.getByRole("region", { name: "Limit" }).waitFor({ state: "detached" });
});

test("a message is scheduled, moved and sent now, and others go past it", async () => {
  const chat = await Chat.start(world(), "codex");
  const phone = await phones.inChat(chat, { viewport: { width: 360, height: 640 } });
  const { page } = phone;
  const time = page.getByLabel("Time to send");
  await phone.composer().fill("say:later");
  await phone.button("Add").tap();
  await stop(phone, "add with later", phone.button("Send later"));
  await phone.button("Send later").tap();
  await phone.button("In 5 hours").tap();
  await stop(phone, "send later", time);
  await page.getByRole("button", { name: /^Send (at|on) / }).tap();
  await stop(phone, "scheduled message", phone.pending().getByText(/^Scheduled · goes/));
  expect((await world().api.messages(chat.id))[0]?.sendAt).toBeGreaterThan(Date.now() + 4.9 * 3600_000);
  await phone.send("say:now");
  await chat.replied("now");

  await phone.button("Edit", phone.pending()).tap();
  await time.fill(`${new Date().getFullYear() + 2}-03-04T07:30`);
  await stop(phone, "edit a scheduled message", time);
  await phone.button("Save").tap();
  await phone
    .pending()
    .getByText(/goes on Mar 4 at 7:30/)
    .waitFor();
  await phone.button("Send now", phone.pending()).tap();
  await expectTexts(phone.replies(), [/now/, /later/]);
});
