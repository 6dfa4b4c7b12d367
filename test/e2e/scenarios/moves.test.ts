import { describe, expect, test } from "vitest";
import { environmentOf } from "../../../src/platform/processes.ts";
import { addAccount, keyOf, keysFor } from "../../support/accounts.ts";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { Job } from "../../support/tasks.ts";
import { AGENTS, type AgentId, waitFor } from "../../support/world.ts";

/** One walk that takes each pair of agents in each direction. */
const WALK: AgentId[] = ["codex", "gemini", "claude", "gemini", "codex", "claude"];

const world = sharedWorld({ livedIn: true });
const phones = sharedPhones();
const lastRequest = (): string => JSON.stringify(world().model.requests.at(-1)?.body);

test("a session moves between each pair of agents, and each new model gets the earlier words", async () => {
  const chat = await Chat.start(world(), "claude", { permissionMode: "edit" });
  const words = ["word-of-the-start"];
  // It makes every handover longer than an agent takes from a hook, or shows in its composer.
  await chat.send(`say:${words[0]}\\n${"A reply with <tags> and @README.md. ".repeat(300)}`);
  await chat.replied(words[0]!);
  for (const [step, agent] of WALK.entries()) {
    await printed(world(), ["move", chat.id, "--adapter", agent]);
    await chat.say(`word-${step}-of-${agent}`);
    expect(world().model.requests.at(-1)?.agent).toBe(agent);
    for (const word of words) expect(lastRequest()).toContain(`Agent: ${word}`);
    expect(await chat.session()).toMatchObject({ sessionId: chat.id, adapter: agent, permissionMode: "edit" });
    words.push(`word-${step}-of-${agent}`);
  }
  const prompts = (await chat.texts("user")).map((text) => text.split("\\n")[0]?.trim());
  expect(prompts).toEqual(words.map((word) => `say:${word}`));

  await chat.send('call:mcp__codetap__read_earlier_conversation {"search":"of-the-start"}');
  await chat.replied("done");
  expect(world().model.requests.at(-1)?.toolResults.join()).toContain("assistant: word-of-the-start");
  await chat.close();
}, 300_000);

describe.each(AGENTS)("$displayName", ({ id: agent }) => {
  test("takes its conversation along to another account", async () => {
    await addAccount(world(), agent, "work");
    const chat = await Chat.start(world(), agent);
    await chat.say("under the first account");
    const cwd = await world().project();
    await printed(world(), ["move", chat.id, "--account", "work"], { cwd, env: { PWD: cwd, OF_THAT_PROJECT: "1" } });
    await chat.say("under the second");

    expect(chat.modelSaw("say:under the second")).toEqual(["say:under the first account", "say:under the second"]);
    expect(keysFor(world(), "say:under the second")).toEqual([keyOf("work")]);
    expect(environmentOf((await chat.session()).pid!)).not.toHaveProperty("OF_THAT_PROJECT");
    expect((await chat.items()).map(({ kind }) => kind)).toEqual(["user", "assistant", "notice", "user", "assistant"]);
    await chat.close();
  });
});

test.each([
  ["claude", "stopped"],
  ["gemini", "failed"],
] as const)("%s gets the whole of a long handover after a first prompt that was %s", async (agent, how) => {
  const chat = await Chat.start(world(), "codex");
  await chat.send(`say:${"A long reply. ".repeat(800)}\\nthe-last-word`);
  await chat.replied("the-last-word");
  await world().api.move(chat.id, { adapter: agent });
  const prompt = how === "stopped" ? "mute:never" : "fail:400";
  await chat.send(prompt);
  await waitFor("the first call", () => world().model.requests.at(-1)?.prompts.at(-1)?.includes(prompt));
  if (how === "stopped") await world().api.interrupt(chat.id);
  await chat.until("idle");
  await chat.say("again");
  expect(lastRequest()).toContain("   the-last-word");
  await chat.close();
});

test("the phone shows what will be sent, and then the earlier conversation above a divider", async () => {
  const chat = await Chat.start(world(), "claude");
  await chat.say("said before");
  const phone = await phones.inChat(chat);
  const { page } = phone;
  await phone.button("More").tap();
  await page.getByRole("button", { name: /^Move…/ }).tap();
  await page.getByText("Read what will be sent").tap();
  await stop(phone, "move", page.getByText("Agent: said before"));
  await phone.button("Move to Codex").tap();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await phone.send("say:said after");
  await chat.replied("said after");
  await page.reload();
  await stop(phone, "moved", page.getByText("Moved from Claude Code to Codex"));
  await expect.poll(() => phone.replies().allInnerTexts(), { timeout: 45_000 }).toEqual(["said before", "said after"]);
  expect(await phone.prompts().allInnerTexts()).toEqual(["say:said before", "say:said after"]);
  await chat.close();
});

test("a task meets a limit, moves, passes its checks and lands", async () => {
  const { model, api } = world();
  const cwd = await world().project();
  model.setPlan("codex", [{ minutes: 300, usedPercent: 100, resetsAt: Math.floor(Date.now() / 1000) + 7200 }]);
  // The model finds it only in the handover, since the prompt that it gets is CodeTap's own "go on".
  const brief = "handed:write:made.txt";
  const body = { cwd, adapter: "codex", permissionMode: "edit", fallback: ["claude"], checks: ["test -f made.txt"] };
  const job = await Job.create(world(), { ...body, brief });
  await waitFor("the task to be ready", async () => (await api.tasks.get(job.id)).state === "ready");
  expect(await api.tasks.get(job.id)).toMatchObject({ adapter: "claude", checks: { passed: 1 } });
  const calls = model.requests.filter(({ prompts }) => prompts.at(-1)?.includes(brief));
  expect(calls.at(0)?.agent).toBe("codex");
  expect(calls.at(-1)).toMatchObject({ agent: "claude", prompts: [expect.stringContaining("A usage limit stopped")] });
  await printed(world(), ["task", "land", job.id]);
  expect(await world().sandbox.output(["git", "show", "main:made.txt"], { cwd })).toContain("hello");
});
