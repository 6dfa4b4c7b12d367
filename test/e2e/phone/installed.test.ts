// The app as something that lives on a phone: installed, offline, moved to another address, and its settings.
import { expect, test } from "vitest";
import { variants } from "../../support/agents.ts";
import { INSECURE_HOST } from "../../support/browser.ts";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { Relay } from "../../support/relay.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();
const DESKTOP = { viewport: { width: 1280, height: 800 }, hasTouch: false, isMobile: false };

let first: Promise<Chat> | undefined;
function sharedChat(): Promise<Chat> {
  return (first ??= Chat.start(world(), "claude").then((chat) => chat.say("remembered").then(() => chat)));
}

test("Chromium finds the app installable, and each icon is the size that it claims", async () => {
  const { page } = await phones.paired(world());
  const devtools = await page.context().newCDPSession(page);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  // Every test's browser profile is a private one.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  const { errors, data = "" } = await devtools.send("Page.getAppManifest");
  expect(errors).toEqual([]);
  const icons = (JSON.parse(data) as { icons: { src: string; sizes: string }[] }).icons.filter(
    ({ sizes }) => sizes !== "any",
  );
  expect(icons.length).toBeGreaterThan(2);
  for (const { src, sizes } of icons) {
    const png = Buffer.from(await (await fetch(world().url + src)).arrayBuffer());
    expect(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`, src).toBe(sizes);
  }
});

test.each(variants(["cut", "silence"]))(
  "opened with no link (%s), it shows the last known state and its age, and catches up",
  async (fault) => {
    const [chat, relay] = await Promise.all([sharedChat(), Relay.to(world().url)]);
    const phone = await phones.inChat(chat, { origin: relay.url });
    const { page } = phone;
    await phone.replies().getByText("remembered").waitFor();
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => undefined));
    await page.goto("about:blank");
    relay[fault]();
    await chat.say(`missed by ${fault}`);

    await page.clock.setSystemTime(Date.now() + 2 * 3600_000);
    await page.goto(relay.url);
    await phone
      .banner("Offline")
      .getByText(/^Last updated 2h 0m ago/)
      .waitFor();
    await page.getByRole("link", { name: /Claude Code.*say:remembered/ }).tap();
    await phone.replies().getByText("remembered").waitFor();
    expect(await page.getByText(`missed by ${fault}`).count()).toBe(0);

    relay.restore();
    await phone.replies().getByText(`missed by ${fault}`).waitFor();
    expect(await phone.banner("Offline").count()).toBe(0);
  },
);

test("Settings pairs a device by a typed code, revokes it, and revoking itself leaves nothing behind", async () => {
  await sharedChat();
  const phone = await phones.paired(world());
  await phone.button("Settings").tap();
  await phone.button("Pair a device").tap();
  const code = await phone.page.getByRole("dialog").getByRole("code").last().innerText();

  const installed = await phones.blank(world().url);
  await installed.page.goto(world().url);
  await installed.page.getByRole("textbox", { name: "Pairing code" }).fill(code.toLowerCase());
  await installed.button("Pair").tap();
  await installed.home();
  await phone.page.getByText(/^Paired /).waitFor();

  const rows = phone.page.getByRole("region", { name: "Devices" }).getByRole("listitem");
  await rows
    .last()
    .getByRole("button", { name: /^Revoke/ })
    .tap();
  await phone.button("Revoke").tap();
  await expectTexts(installed.page.getByRole("alert"), [/revoked/]);

  const stored = (): Promise<string> =>
    phone.page.evaluate(async () => `${Object.keys(localStorage).join()} ${(await caches.match("/token"))?.status}`);
  await expect.poll(stored, { timeout: 45_000 }).toMatch(/last-known.* 200$/);
  await phone.button("Rename Chrome on Linux", rows.filter({ hasText: "This device" })).tap();
  await phone.page.getByRole("dialog").getByRole("textbox").fill("My <phone>");
  await phone.page.keyboard.press("Enter");
  await phone.button("Revoke My <phone>").tap();
  await phone.button("Revoke").tap();
  await phone.page.getByRole("textbox", { name: "Pairing code" }).waitFor();
  await expect.poll(stored, { timeout: 45_000 }).toMatch(/^(?!.*(last-known|token)).* undefined$/);
});

test("Settings shows each agent's health, and its theme overrules the system's for good", async () => {
  const phone = await phones.paired(world(), { colorScheme: "light" });
  await phone.openSettings();
  await expectTexts(phone.page.getByRole("region", { name: "Agents" }).getByRole("listitem"), [
    /Claude Code\s+Ready\s+Version \d.*signed in/,
    /Codex\s+Not available[^]*npm install/,
    /Gemini CLI\s+Not available[^]*npm install/,
  ]);
  const background = (): Promise<string> =>
    phone.page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  expect(await background()).toBe("rgb(247, 247, 248)");
  await phone.page.getByRole("radio", { name: "Dark" }).check();
  await phone.openSettings();
  expect(await background()).toBe("rgb(18, 18, 21)");
});

test("on a desktop the list stands beside the chat, and keys move about without touching a draft", async () => {
  const [older, newer] = [await sharedChat(), await Chat.start(world(), "claude")];
  await world().api.markRead(older.id);
  const desktop = await phones.paired(world(), DESKTOP);
  const { page } = desktop;
  const list = page.getByRole("region", { name: "Sessions" });
  await list.getByRole("link", { name: /remembered/ }).waitFor();
  for (const [key, chat] of [
    ["j", newer],
    ["Alt+ArrowDown", older],
    ["Alt+ArrowUp", newer],
  ] as const) {
    await page.keyboard.press(key);
    await list.locator(`[aria-current][href$="${chat.id}"]`).waitFor();
  }
  await desktop.composer().and(page.locator(":focus")).waitFor();
  await page.keyboard.type("junk/?");
  expect(await desktop.composer().inputValue()).toBe("junk/?");
  await page.keyboard.press("Escape");
  await page.keyboard.type("/old");
  expect(await list.getByRole("searchbox").inputValue()).toBe("old");
  await page.keyboard.press("Escape");
  await page.keyboard.press("?");
  await page.getByRole("region", { name: "Keyboard shortcuts" }).waitFor();
  await page.keyboard.press("n");
  await page.waitForURL("**/new");
  await newer.close();
});

test("an insecure origin says what it costs, and after `codetap cert` offers pairing at the HTTPS address", async () => {
  const own = await testWorld({ agents: [], config: { allowedHosts: [INSECURE_HOST] } });
  const origin = own.url.replace("127.0.0.1", INSECURE_HOST);
  const phone = await phones.paired(own, { origin, ignoreHTTPSErrors: true });
  const { page } = phone;
  const warning = page.getByRole("complementary", { name: "Not encrypted" });
  await warning.getByText("no notifications").waitFor();
  await phone.button("Dismiss").tap();
  await phone.openSettings();
  await page.getByText("codetap cert").waitFor();
  await phone.button("Back").tap();
  await phone.home();
  expect(await warning.count()).toBe(0);

  // The daemon stays on loopback, so the name that leads to it must be given.
  const secure = origin.replace("http", "https");
  await printed(own, ["cert"]);
  await printed(own, ["--public-url", secure]);
  await page.getByRole("complementary", { name: "New address" }).getByText(secure).waitFor();
  await phone.button("Pair there").tap();
  await page.waitForURL(`${secure}/`);
  await page.getByText("No sessions yet").waitFor();
  await page.getByRole("complementary", { name: "Notifications are off" }).waitFor();
  expect(await own.api.devices()).toHaveLength(2);
  phone.problems.splice(
    0,
    Infinity,
    ...phone.problems.filter((problem) => !problem.startsWith(`other host: ${secure}/`)),
  );
});
