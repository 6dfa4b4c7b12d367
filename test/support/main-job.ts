import { expect } from "vitest";
import { type AnyAgentId, named } from "./agents.ts";
import { Chat } from "./chat.ts";
import { SUBMIT_KEY } from "./lived-in.ts";
import { expectTexts, type Phone } from "./phone.ts";
import type { Phones } from "./phones.ts";
import type { World } from "./world.ts";

/** What CodeTap is for, as a new user does it. The world's daemon must not have been started. */
export async function mainJob(world: World, phones: Phones, agent: AnyAgentId): Promise<{ chat: Chat; phone: Phone }> {
  const { displayName } = named(agent);
  const folder = await world.project();
  const phone = await phones.blank(world.url, { reducedMotion: "no-preference" });
  await phone.pair(await firstStart(world, displayName));

  const chat = new Chat(world, await phone.startSession({ folder, agent: displayName, prompt: "hold:first" }), folder);
  await expectTexts(phone.replies(), ["holding first"]);
  world.model.release("first");
  await expectTexts(phone.replies(), [/^holding first\s+released first$/]);
  const { pid, adapter, cwd } = await chat.until("idle");
  expect([adapter, cwd]).toEqual([agent, folder]);

  await phone.send("run:touch allowed");
  await phone.request().getByText("touch allowed").waitFor();
  expect(chat.has("allowed")).toBe(false);
  await phone.answer("Allow");
  await expectTexts(phone.tools(), [/touch allowed'?\s+done/]);
  expect(chat.has("allowed")).toBe(true);

  await phone.send("run:touch refused");
  await phone.request().getByText("touch refused").waitFor();
  await phone.answer("Deny");
  await expectTexts(phone.tools(), [/touch allowed'?\s+done/, /touch refused'?\s+denied/]);
  await chat.until("idle");

  const desk = await chat.desk();
  await desk.waitFor("run:touch refused");
  await desk.submit("say:from the desk", world.isLivedIn && (await chat.session()).hasTerminal ? SUBMIT_KEY : "Enter");
  const prompts = ["hold:first", "run:touch allowed", "run:touch refused", "say:from the desk"];
  await expectTexts(phone.replies().last(), ["from the desk"]);
  await expectTexts(phone.prompts(), prompts);
  expect(chat.modelSaw("say:from the desk")).toContain("hold:first");

  await phone.send("say:over\\nand out");
  await desk.waitFor(/^\W*and out$/m);
  await expectTexts(phone.pending(), []);
  expect((await chat.until("idle")).pid).toBe(pid);
  expect(chat.has("refused")).toBe(false);
  await desk.close();
  return { chat, phone };
}

/** Runs `codetap` in a terminal, and gives the pairing link that it shows. */
async function firstStart(world: World, displayName: string): Promise<string> {
  const terminal = await world.desk([], { rows: 60 });
  await terminal.waitFor("How will your phone reach this machine?");
  await terminal.press("1", "Enter");
  expect(await terminal.exitCode()).toBe(0);
  const screen = await terminal.screen();
  expect(screen).toContain(`is running at ${world.url}`);
  expect(screen).toMatch(new RegExp(`${displayName} +\\d+\\.\\d+`));
  expect(screen).toMatch(/(^[█▀▄ ]{25,}\n){12}/m);
  await terminal.close();
  return /http\S+\/pair#\S+/.exec(screen)?.[0] ?? expect.fail(`There is no pairing link in:\n${screen}`);
}
