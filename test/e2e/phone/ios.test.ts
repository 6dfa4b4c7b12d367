// What iOS is reported to do otherwise, acted out by Chromium.
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { IPHONE } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedPushService } from "../../support/push-service.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { Tray } from "../../support/tray.ts";

const PUBLIC_URL = "https://desk.tail1234.ts.net";
const service = await sharedPushService();
const world = sharedWorld({ agents: ["claude"], env: service.env, config: { publicUrl: PUBLIC_URL } });
const phones = sharedPhones();

test("pushes name the app's address, replace each other, offer no Allow at first, and a tap finds its screen", async () => {
  const [chat, phone] = await Promise.all([Chat.start(world(), "claude"), phones.blank(world().url)]);
  await phone.pair(`${world().url}/pair#${(await world().api.createPairing()).code}`);
  const tray = await Tray.turnOn(phone, service);
  await tray.actLikeIos();
  await phone.setHidden(true);
  for (const word of ["first", "second"]) {
    await chat.say(word);
    await tray.expectShowing([{ body: expect.stringMatching(`\n${word}$`) }]);
  }
  expect(tray.mailbox.contact).toBe(PUBLIC_URL);

  await tray.tap();
  await phone.setHidden(false);
  await phone.page.waitForURL(`**/s/${chat.id}`);

  await phone.setHidden(true);
  await chat.send("run:touch locked");
  await tray.expectShowing([{ body: "touch locked", actions: ["Deny"] }]);
});

test.runIf(IS_FULL)("Speak is there in Safari, and not in the installed app", async () => {
  const [chat, phone] = await Promise.all([
    Chat.start(world(), "claude"),
    phones.blank(world().url, { userAgent: IPHONE }),
  ]);
  await phone.page.addInitScript(`Object.defineProperty(navigator, "maxTouchPoints", { value: 5 })`);
  await phone.pair(`${world().url}/pair#${(await world().api.createPairing()).code}`);
  await phone.openSession(chat.id);
  await phone.button("Speak").waitFor();

  await phone.page.addInitScript(`{
    const real = matchMedia;
    window.matchMedia = (query) => real(query.replace("standalone", "browser"));
  }`);
  await phone.openSession(chat.id);
  await phone.button("Add").tap();
  await phone.page.getByText("Pictures").waitFor();
  expect(await phone.page.getByText("Speak").count()).toBe(0);
});
