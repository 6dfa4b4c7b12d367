// The app on a network that fails.
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { Relay } from "../../support/relay.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { waitFor } from "../../support/world.ts";

const world = sharedWorld({ agents: ["claude", "codex"] });
const phones = sharedPhones();

test("retry: a message whose reply was lost is posted again, and makes one turn and one bubble", async () => {
  const [chat, relay] = await Promise.all([Chat.start(world(), "claude"), Relay.to(world().url)]);
  const phone = await phones.inChat(chat, { origin: relay.url });
  const post = /^POST \S+\/messages$/;
  const lost = relay.loseReplyTo(post);
  await phone.send("say:once");
  await lost;
  await chat.replied("once");
  await expectTexts(phone.pending(), [/^say:once\s+Sending/]);

  relay.restore();
  await expectTexts(phone.pending(), []);
  expect(relay.requests.filter((line) => post.test(line))).toHaveLength(2);
  await phone.send("say:next");
  await expectTexts(phone.replies(), ["once", "next"]);
  await expectTexts(phone.prompts(), ["say:once", "say:next"]);
  expect(chat.modelSaw("say:next")).toEqual(["say:once", "say:next"]);
  await chat.close();
});

test("silent-link: a link that passes nothing shows as offline, and recovers by itself with no gap", async () => {
  const [chat, relay] = await Promise.all([Chat.start(world(), "codex"), Relay.to(world().url)]);
  const phone = await phones.inChat(chat, { origin: relay.url });
  await chat.say("before");
  await expectTexts(phone.replies(), ["before"]);

  relay.silence();
  await chat.say("unheard");
  await phone
    .banner("Offline")
    .getByText(/Last updated \d+s ago/)
    .waitFor();
  await expectTexts(phone.replies(), ["before"]);

  relay.restore();
  await phone.banner("Offline").waitFor({ state: "hidden" });
  await chat.say("after");
  await expectTexts(phone.replies(), ["before", "unheard", "after"]);
  await chat.close();
});

test("sleeping-page: five turns that ran while the page was frozen show in order, once", async () => {
  const [chat, relay] = await Promise.all([Chat.start(world(), "codex"), Relay.to(world().url)]);
  const phone = await phones.inChat(chat, { origin: relay.url });
  const wake = await phone.freeze();
  const words = ["one", "two", "three", "four", "five"];
  for (const word of words) {
    // A sleeping phone keeps its socket for a while, and then loses it.
    if (word === "three") relay.cut();
    await chat.say(word);
  }
  relay.restore();
  await wake();
  await expectTexts(phone.replies(), words);
  await expectTexts(
    phone.prompts(),
    words.map((word) => `say:${word}`),
  );
  await chat.close();
});

test("messages written offline wait on the phone, through a reload too, and then go in order", async () => {
  const [chat, relay] = await Promise.all([Chat.start(world(), "claude"), Relay.to(world().url)]);
  const phone = await phones.inChat(chat, { origin: relay.url });
  relay.cut();
  await phone.banner("Offline").waitFor();
  for (const word of ["one", "never", "two"]) await phone.send(`say:${word}`);
  await phone.button("Cancel", phone.pending().nth(1)).tap();
  await expectTexts(phone.pending(), [/^say:one\s+Not sent yet/, /^say:two\s+Not sent yet/]);

  await phone.page.goto("about:blank");
  relay.restore();
  expect(await chat.items()).toEqual([]);
  await phone.openSession(chat.id);
  await expectTexts(phone.replies(), ["one", "two"]);
  await expectTexts(phone.pending(), []);
  expect(chat.modelSaw("say:two")).toEqual(["say:one", "say:two"]);
  await chat.close();
});

test("a tap on a request that was answered elsewhere says so, and answers nothing", async () => {
  const [chat, relay] = await Promise.all([Chat.start(world(), "claude"), Relay.to(world().url)]);
  const phone = await phones.inChat(chat, { origin: relay.url });
  await chat.send("run:touch stale");
  await expectTexts(phone.tools(), [/touch stale\s+waiting/]);
  relay.silence();
  await world().api.answer((await chat.request("approval")).id, { option: "deny" });
  await waitFor("the request to close", async () => (await chat.requests()).length === 0);
  await phone.answer("Allow");
  relay.restore();
  await phone.page.getByText("Already answered").waitFor();
  await expectTexts(phone.tools(), [/touch stale\s+denied/]);
  expect(chat.has("stale")).toBe(false);
  await chat.close();
});
