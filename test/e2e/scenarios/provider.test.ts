// A conversation never goes to another provider or account unasked.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startModel } from "../../model/model.ts";
import { IS_FULL, matrixWith } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { newChat, printed, refusal } from "../../support/commands.ts";
import { testWorld } from "../../support/test-world.ts";
import { readLargeFile } from "../../support/trim.ts";
import type { World } from "../../support/world.ts";

const KEY = "company-key-5c1e";
const KEY_VARIABLE = {
  claude: "ANTHROPIC_AUTH_TOKEN",
  codex: "SCRIPTED_API_KEY",
  gemini: "GEMINI_API_KEY",
  opencode: "OPENCODE_SCRIPTED_KEY",
};

async function restart(world: World): Promise<void> {
  await printed(world, ["stop"]);
  await world.startDaemon();
}

async function gatewayWorld() {
  const [world, gateway] = [await testWorld({ agents: ["claude"] }), await startModel()];
  onTestFinished(() => gateway.close());
  return { world, gateway, env: { ANTHROPIC_BASE_URL: gateway.url } };
}

test("a session on a gateway stays there after a close, a restart from a plain shell, and a lost database", async () => {
  const { world, gateway, env } = await gatewayWorld();
  const chat = await newChat(world, [], { env });
  await chat.say("one");
  await chat.close();
  await restart(world);
  await chat.say("two");
  await chat.close();
  await printed(world, ["--resume", chat.id, "--detach"], { env: { ANTHROPIC_BASE_URL: undefined } });
  await chat.say("three");
  const { conversationId } = await chat.session();
  await chat.close();
  await world.killDaemon("SIGTERM");
  world.sandbox.writeFile(world.paths.database, "");
  await world.startDaemon();
  await world.api.history("listed");
  await new Chat(world, (await world.api.session(conversationId!)).sessionId, chat.cwd).say("four");
  expect(gateway.requests.at(-1)?.prompts).toEqual(["say:one", "say:two", "say:three", "say:four"]);
  expect([world.model.requests, world.model.sideRequests]).toEqual([[], []]);
});

test.runIf(IS_FULL)("it stays there through a trim, an idle close, and a review of its work", async () => {
  const { world, gateway, env } = await gatewayWorld();
  const chat = await newChat(world, [], { env });
  await readLargeFile(chat, "large");
  await restart(world);
  await printed(world, ["trim", chat.id, "--all"]);
  await chat.say("trimmed");

  world.sandbox.writeFile(world.paths.config, JSON.stringify({ closeIdleAfterMinutes: 0.02 }));
  await restart(world);
  await chat.until("saved");
  world.sandbox.writeFile(world.paths.config, "{}");
  await restart(world);
  await chat.say("woken");
  expect(gateway.requests.at(-1)?.prompts.slice(-2)).toEqual(["say:trimmed", "say:woken"]);

  const review = await world.api.reviews.start(chat.id, { subject: "reply", adapter: "claude" });
  await new Chat(world, review.sessionId, chat.cwd).item("the review", ({ kind }) => kind === "assistant");
  expect([world.model.requests, world.model.sideRequests]).toEqual([[], []]);
});

test.each(matrixWith("opencode"))(
  "$displayName: a key that is gone is not stored, and a request asks first",
  async ({ id: agent }) => {
    const world = await testWorld({ agents: [agent] });
    const env = { [KEY_VARIABLE[agent]]: KEY };
    const chat = await newChat(world, [], { env });
    await chat.say("one");
    await chat.close();
    await chat.say("with the key in memory");
    await chat.close();
    await restart(world);
    const files = readdirSync(world.codetapHome, { recursive: true, encoding: "utf8" })
      .map((name) => join(world.codetapHome, name))
      .filter((path) => statSync(path).isFile());
    expect(files.filter((path) => readFileSync(path).includes(KEY))).toEqual([]);

    const message = await chat.send("say:two");
    expect(message).toMatchObject({ state: "queued", reason: expect.stringContaining("request") });
    await restart(world);
    const request = await chat.request("dialog", KEY_VARIABLE[agent]);
    expect(JSON.stringify(request)).not.toContain(KEY);
    expect(await refusal(world, 1, ["run", "--resume", chat.id, "say:never"])).toContain("another provider or account");
    await world.api.answer(request.id, { option: "keep" });
    await chat.message(message, "queued", "waits for you");
    expect([(await chat.session()).state, world.model.requests.length]).toEqual(["saved", 2]);

    await world.api.sendNow(chat.id, message.id);
    await world.api.answer((await chat.request("dialog", "another provider")).id, { option: "switch" });
    await chat.replied("two");
    await chat.close();
    await chat.say("asked only once");
  },
);
