// Coming back after a break: what Home says, where a chat opens, and when it counts as read.
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { expectTexts, type Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";

const DESKTOP = { viewport: { width: 1440, height: 900 }, isMobile: false, hasTouch: false };
const world = sharedWorld({ agents: ["codex"] });
const phones = sharedPhones();

const rows = ({ page }: Phone, name: string): Locator =>
  page.getByRole("region", { name, exact: true }).getByRole("link");
const mark = ({ page }: Phone): Locator => page.getByRole("separator", { name: "New since you left" });
const isRead = (chat: Chat): Promise<unknown> => chat.sessionWhere("it to be read", ({ unread }) => !unread);

/** The line is near the top of the view, with this prompt below it. */
async function expectOpenAt(phone: Phone, prompt: string): Promise<void> {
  await expectTexts(phone.page.locator(".entry", { has: mark(phone) }), [new RegExp(`^New\\s+${prompt}`)]);
  await expect
    .poll(async () => (await mark(phone).boundingBox())?.y, { timeout: 20_000 })
    .toSatisfy((y) => y > 50 && y < 200);
}

test("Home tells a finished turn from a failed one and a question, on every device", async () => {
  const ended = async (prompt: string): Promise<Chat> => {
    const chat = await Chat.launch(world(), "codex", { prompt });
    await chat.sessionWhere("its turn to stop", ({ unread, state }) => unread || state === "waiting");
    return chat;
  };
  const finished = await ended("Fix the cart\nrun:seq 3 > cart.ts");
  await world().api.answer((await finished.request("approval")).id, { option: "allow" });
  await finished.replied("done");
  const failed = await ended("Upgrade React\nfail:400");
  const asking = await ended(
    "Add a queue\nsay:## Plan\\n\\nTwo **stores** would do.\\n\\nShall I use Redis or Postgres?\\n\\n1. Redis\\n2. Postgres",
  );
  const waiting = [await ended("run:touch one"), await ended("run:touch two")];
  for (const prompt of ["fail:400", "say:Nightly"])
    await world().cli(["run", "--adapter", "codex", prompt], { cwd: finished.cwd });
  await finished.close();

  const [phone, desktop] = [await phones.paired(world()), await phones.paired(world(), DESKTOP)];
  await expectTexts(rows(phone, "New"), [
    /Add a queue[^]*Asks you\s+Two stores would do\.\s+Shall I use Redis or Postgres\?$/,
    /Upgrade React[^]*Failed\s+\S/,
    /Fix the cart[^]*Finished\s+done\s+1 file \+3\s*$/,
  ]);
  await expectTexts(phone.request(), [/touch one/]);
  const runs = phone.page.getByRole("button", { name: /^Scripted runs · 2.*1 failed$/ });
  await stop(phone, "home with requests", runs);
  await phone.page.getByRole("button", { name: /touch two/, expanded: false }).tap();
  await expectTexts(phone.request(), [/touch one/, /touch two/]);
  for (const chat of waiting) {
    await chat.close();
    await world().api.markRead(chat.id);
  }
  await expectTexts(phone.request(), []);
  await stop(phone, "home with news", runs);

  await rows(desktop, "New").filter({ hasText: "Add a queue" }).click();
  await stop(desktop, "desktop news", mark(desktop));
  await expectTexts(rows(phone, "New"), [/Upgrade React/, /Fix the cart/]);
  await printed(world(), ["show", finished.id]);
  await expectTexts(rows(phone, "New"), [/Upgrade React/]);
  await phone.button("Mark all read").tap();
  await expectTexts(rows(desktop, "New"), [/Add a queue/]);
  await desktop.page.keyboard.press("Escape");
  await desktop.page.keyboard.press("h");
  await expectTexts(rows(desktop, "New"), []);

  await runs.tap();
  await expectTexts(rows(phone, "Scripted runs"), [/Finished\s+Nightly/, /Failed/]);
  await stop(phone, "scripted runs", phone.button("Runs"));
  await phone.page.goBack();
  await runs.waitFor();
  await Promise.all([failed.close(), asking.close()]);
});

test("a chat opens at the first unread turn, and is read only while someone has it before them", async () => {
  const chat = await Chat.start(world(), "codex");
  await chat.say("seen");
  await world().api.markRead(chat.id);
  await chat.send('calls:60 exec_command {"cmd":"true"}');
  await chat.replied("done");
  await chat.say("later");
  expect((await world().api.items(chat.id)).items.filter(({ kind }) => kind === "user")).toHaveLength(1);

  const phone = await phones.paired(world());
  await phone.page.clock.install();
  await phone.openSession(chat.id);
  await expectOpenAt(phone, "calls:60");
  await stop(phone, "first unread turn", mark(phone));
  await isRead(chat);

  // A turn that is watched gets no line.
  await phone.send("say:watched");
  await chat.replied("watched");
  await isRead(chat);
  await expectTexts(phone.page.locator(".entry", { has: mark(phone), hasText: "watched" }), []);

  await phone.setHidden(true);
  await chat.send(`say:${"line\\n\\n".repeat(60)}hidden`);
  await chat.replied("hidden");
  await phone.replies().getByText("hidden").waitFor();
  expect((await chat.session()).unread).toBe(true);
  await phone.setHidden(false);
  await expectOpenAt(phone, "say:line");
  await isRead(chat);

  await phone.send("hold:idle");
  await phone.replies().getByText("holding idle").waitFor();
  await phone.page.clock.fastForward(61_000);
  await phone.banner("Offline").waitFor({ state: "detached" });
  world().model.release("idle");
  await expectTexts(phone.page.locator(".entry", { has: mark(phone) }), [/hold:idle/]);
  expect((await chat.session()).unread).toBe(true);
  await phone.page.keyboard.press("Shift");
  await isRead(chat);
});
