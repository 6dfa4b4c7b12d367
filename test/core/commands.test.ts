// Messages and sessions through the routes and the commands.
import { expect, test } from "vitest";
import { listFolder } from "../../src/platform/files.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { ABLE } from "./support/adapters.ts";
import type { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

async function inSession(): Promise<{ rig: ServedRig; chat: Chat }> {
  const rig = await ServedRig.create();
  return { rig, chat: await rig.start() };
}

test("the same message id again changes nothing", async () => {
  const { rig, chat } = await inSession();
  const body = { id: "sent-thrice", text: "just once" };
  await Promise.all([rig.api.send(chat.id, body), rig.api.send(chat.id, body)]);
  await chat.outcomeOf(body.id);
  expect(await rig.api.send(chat.id, { ...body, text: "other" })).toMatchObject({ ...body, state: "delivered" });
  await chat.say("and on");
  expect(rig.prompts).toEqual(["just once", "and on"]);
});

test("a queued message can be edited, cancelled, or sent now", async () => {
  const { rig, chat } = await inSession();
  const { api } = rig;
  await chat.hold();
  for (const text of ["draft", "dropped", "urgent"]) await chat.send(text);
  await api.editMessage(chat.id, "draft", "edited");
  expect(await api.cancelMessage(chat.id, "dropped")).toMatchObject({ state: "cancelled" });
  await api.sendNow(chat.id, "urgent");
  await chat.outcomeOf("draft");
  expect(rig.prompts).toEqual(["#hold", "urgent", "edited"]);
  await expect(api.editMessage(chat.id, "draft", "late")).rejects.toMatchObject({ code: "conflict" });
  await expect(api.sendNow(chat.id, "draft")).rejects.toMatchObject({ code: "conflict" });
});

test("`show` takes either id or the start of one, live or saved", async () => {
  const { rig, chat } = await inSession();
  await chat.say("#say:shown");
  const { conversationId } = chat.session;
  for (const id of [chat.id.slice(0, 8), conversationId!, conversationId!.slice(0, 8)])
    expect(await printed(rig, ["show", id])).toMatch(/idle.*\n\n> #say:shown\n\nshown\n$/);
  expect(await printed(rig, ["close", chat.id.slice(0, 8)])).toContain(`codetap --resume ${chat.id.slice(0, 8)}`);
  expect([await rig.api.activeSessions(), listFolder(rig.paths.launches)]).toEqual([[], []]);
  const shown = await json(rig, ["show", chat.id, "--limit", "1"]);
  expect(shown).toMatchObject({ sessionId: chat.id, state: "saved", items: [{ text: "shown" }] });
  for (const command of ["interrupt", "attach"])
    expect(await refusal(rig, 1, [command, chat.id])).toContain("codetap --resume");
});

test("--continue takes the live session before a newer saved one, and --resume carries the history", async () => {
  const rig = await ServedRig.create({ files: { "a.txt": "" } });
  expect(await refusal(rig, 1, ["--continue"])).toContain("codetap new");
  const [live, saved] = [await rig.start(), await rig.start({ adapter: ABLE })];
  await saved.say("before");
  await rig.api.close(saved.id);
  expect(await json(rig, ["--continue"])).toMatchObject({ sessionId: live.id, pid: live.agent.pid });
  expect(await printed(rig, ["--continue", "--adapter", ABLE, "--detach"])).toBe(`${saved.id}\n`);
  await rig.api.close(saved.id);

  const { conversationId } = saved.session;
  const elsewhere = { cwd: rig.project.home };
  const resumed = await json(rig, ["--resume", conversationId!.slice(0, 8)], elsewhere);
  expect(resumed).toMatchObject({ sessionId: saved.id });
  await saved.say("after");
  expect([saved.agent.launch.resume, await saved.heard("before")]).toEqual([conversationId, 1]);
});

test.each([
  ["#fail", "The model is overloaded"],
  ["#limit", "Resets at noon"],
  ["#refuse", "No secrets in prompts"],
])("`send --wait` ends with 1 and the reason after %s", async (step, reason) => {
  const { rig, chat } = await inSession();
  expect(await refusal(rig, 1, ["send", chat.id, "--wait", step])).toContain(reason);
});

test("`send --wait --timeout` gives up, and says whether its turn runs or its message still waits", async () => {
  const { rig, chat } = await inSession();
  const send = (text: string): Promise<string> => refusal(rig, 1, ["send", chat.id, "--wait", "--timeout", "1", text]);
  expect(await send("#hold")).toContain("did not end within 1 s, and goes on");
  expect(await send("behind")).toContain("still queued");
  chat.agent.goOn();
  await rig.until("both turns", () => chat.session.lastTurn?.summary === "echo: behind");
  expect(await refusal(rig, 2, ["send", chat.id, "--timeout", "1", "alone"])).toContain("goes with --wait");
});

test("a run whose message is held by Stop says how to send it", async () => {
  const { rig, chat } = await inSession();
  await chat.hold();
  const run = rig.cli(["run", "--resume", chat.id, "job"]);
  await rig.until("its message", () => chat.queue.length);
  await rig.api.interrupt(chat.id);
  await chat.reach("idle");
  await rig.api.release(chat.id);
  expect(await run).toMatchObject({ code: 0, stderr: expect.stringContaining("`codetap release ") });
});

test("an agent finds by title only the sessions that it may reach", async () => {
  const { rig, chat } = await inSession();
  const other = await rig.start();
  for (const { id } of [chat, other]) await rig.api.label(id, { title: "Größe der Café-Karte" });
  await rig.api.close(other.id);
  const idsFor = async (token?: string): Promise<string[]> =>
    (await (token ? rig.apiWith(token) : rig.api).titled("GROSSE  der cafe")).map(({ sessionId }) => sessionId);
  expect(await idsFor()).toEqual([chat.id, other.id]);
  expect(await idsFor(rig.tokenOf(chat))).toEqual([chat.id]);
});
