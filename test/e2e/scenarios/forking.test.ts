// `codetap fork` on the real agents. Forks that an agent makes by its own command are in forks.test.ts.
import fs from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { filesUnder } from "../../../src/platform/files.ts";
import type { Session } from "../../../src/protocol/session.ts";
import { notedFiles } from "../../../src/protocol/upload-rules.ts";
import { addAccount, keyOf, keysFor } from "../../support/accounts.ts";
import { Chat } from "../../support/chat.ts";
import { json, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { forkOf, pastOf, turnIds } from "../../support/forks.ts";
import { saveConversation } from "../../support/history.ts";
import { agentSettings } from "../../support/homes.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn, conversationFile, jobWhere, MARKER, readLargeFile } from "../../support/trim.ts";
import { pictureWidths, png, upload } from "../../support/uploads.ts";
import { waitFor } from "../../support/world.ts";

const MODELS = { claude: "haiku", codex: "gpt-5.5", gemini: "flash", opencode: "two" };
/** Any Gemini CLI that starts adds such a line to another conversation of its folder, which gives that a title. */
const TITLE_LINE = /^\{"\$set":\{"(summary|memoryScratchpad)":.*\n/gm;

function textOf(path: string): string {
  return fs.readFileSync(path, "latin1").replace(TITLE_LINE, "");
}

eachAgent(
  ({ agent, world, start }) => {
    test("points: before the first turn, of a fork, and in a turn that waits for an approval", async () => {
      const chat = await start();
      await chat.say("one");
      await world().api.configure(chat.id, { model: MODELS[agent] });
      const { model } = await pastOf(chat, "two");
      await chat.send("run:touch unasked");
      await chat.request("approval");
      const [first] = await turnIds(chat);
      const file = await conversationFile(chat);

      const empty = await forkOf(chat, { before: first });
      const text = textOf(file);
      expect(await pastOf(empty, "afresh")).toMatchObject({ prompts: [], model });
      await empty.close();

      const whole = await forkOf(chat);
      expect((await pastOf(whole, "whole")).request).toMatch(/say:one.*say:two.*run:touch unasked/);
      expect([await whole.requests(), chat.has("unasked")]).toEqual([[], false]);
      await whole.close();
      const second = (await whole.items()).find((item) => item.kind === "user" && item.text === "say:two");
      const again = await forkOf(whole, { beforeItem: second?.id });
      expect(await pastOf(again, "again")).toMatchObject({ prompts: ["say:one"], model });
      expect(textOf(file)).toBe(text);
      expect(await chat.requests()).toHaveLength(1);
    });
  },
  { also: ["opencode"] },
);

eachAgent(({ agent, world, start }) => {
  const conversations = (): string[] =>
    filesUnder(join(world().home, `.${agent}`)).filter((path) => /(projects|sessions|chats)\/.*\.jsonl/.test(path));

  test("a trim, a compaction and the deletion of the original", async () => {
    const chat = await start();
    const large = await readLargeFile(chat, "large");
    // Gemini refuses a summary that is longer than what it replaces.
    await chat.say(`long ${Array.from({ length: 400 }, (_, word) => word * 7919).join(" ")}`);
    const early = await forkOf(chat);
    await early.close();
    await world().api.trim.start(chat.id, { all: true });
    await jobWhere(chat, ({ state }) => state === "done");
    await chat.until("idle");
    await chat.say("before-summary");
    await chat.send(FACTS[agent].compact);
    await waitFor("the summary", async () => textOf(await conversationFile(chat)).includes("Scripted summary"));
    await chat.say("kept");
    await chat.say("dropped");
    await chat.close();
    const { turns } = await world().api.turns(chat.id);
    const turnOf = (summary: string): string | undefined => turns.find((turn) => turn.summary === summary)?.id;
    const trimmed = await forkOf(chat, { before: turnOf("before-summary") });
    const compacted = await forkOf(chat, { after: turnOf("kept") });
    fs.rmSync(await conversationFile(chat));

    const [ofTrimmed, ofCompacted] = [await pastOf(trimmed, "t"), await pastOf(compacted, "c")];
    expect([large, MARKER, "say:long", "before-summary"].map((text) => ofTrimmed.request.includes(text))).toEqual([
      false,
      true,
      true,
      false,
    ]);
    expect([MARKER, "say:kept", "say:dropped"].map((text) => ofCompacted.request.includes(text))).toEqual([
      false,
      true,
      false,
    ]);
    expect((await pastOf(early, "resumed")).request).toContain(large);
    expect((await world().api.trim.list(early.id)).calls).toHaveLength(1);
  });

  test("a worktree has that turn's files, and the agent works there", async () => {
    const root = await world().project();
    world().sandbox.writeFile(join(root, "packages/api/a.txt"), "mine\n");
    const chat = await start({ cwd: join(root, "packages/api") });
    await allowedTurn(chat, "run:echo one > a.txt");
    await allowedTurn(chat, "run:echo two > a.txt");
    const settings = agentSettings(world().home);
    const made = await json<Session>(world(), ["fork", chat.id.slice(0, 8), "--before", "2", "--worktree"], {
      cwd: root,
    });
    const fork = new Chat(world(), made.sessionId, made.cwd);
    expect(made).toMatchObject({ state: "idle", branch: expect.stringMatching(/^fork\//), project: { path: root } });
    const { prompts, request } = await pastOf(fork, "moved");
    expect(prompts).toEqual(["run:echo one > a.txt"]);
    expect(request).toContain(`now goes on in ${fork.cwd}`);
    await fork.close();
    await world().api.resume({ sessionId: fork.id });
    await fork.until("idle");
    await allowedTurn(fork, "run:cat a.txt > b.txt");
    expect([fs.readFileSync(join(fork.cwd, "b.txt"), "utf8"), chat.has("b.txt")]).toEqual(["one\n", false]);
    expect((await fork.session()).conversationId).toBe(made.conversationId);
    expect(agentSettings(world().home)).toEqual(settings);
  });

  test("a fork goes to the account that the user names, and its own fork stays there", async () => {
    await addAccount(world(), agent, "work");
    const chat = await start();
    await chat.say("at-home");
    const moved = await forkOf(chat, { account: "work" });
    expect((await pastOf(moved, "at-work")).prompts).toEqual(["say:at-home"]);
    expect((await pastOf(await forkOf(moved), "still")).prompts).toEqual(["say:at-home", "say:at-work"]);
    for (const prompt of ["say:at-work", "say:still"]) expect(keysFor(world(), prompt)).toEqual([keyOf("work")]);
  });

  test("edit and send again restores the files, and carries the picture", async () => {
    const chat = await start({ permissionMode: "edit" });
    await chat.say("stays");
    const uploads = [await upload(chat, "a.png", png(41))];
    await world().api.send(chat.id, { id: "old", text: "Look at this", uploads });
    await chat.replied("ok");
    await allowedTurn(chat, "run:echo no > made.txt");
    const { sessionId } = await json<Session>(world(), ["fork", chat.id, "--before", "2", "--again", "say:better"], {
      cwd: chat.cwd,
    });
    await waitFor("the fork's turn", async () => (await world().api.session(sessionId)).lastTurn?.endedAt);
    const { body, prompts } = world().model.requests.at(-1)!;
    const noted = notedFiles(prompts.join()).map((path) => fs.readFileSync(path).readUInt32BE(16));
    expect([...pictureWidths(body), ...noted]).toEqual([41]);
    expect(prompts.join()).toMatch(/say:stays.*say:better/s);
    expect([chat.has("made.txt"), JSON.stringify(body).includes("made.txt")]).toEqual([false, false]);
  });

  test("a fork is told of a restore once, whether or not the original had heard of it", async () => {
    const chat = await start();
    await allowedTurn(chat, "run:echo no > made.txt");
    await json(world(), ["restore", chat.id]);
    const whole = await forkOf(chat);
    await chat.say("dropped");
    for (const [word, fork] of Object.entries({ whole, cut: await forkOf(chat, { before: "2" }) }))
      expect((await pastOf(fork, word)).request.match(/The user took back/g)).toHaveLength(1);
  });

  test("a conversation that CodeTap never ran is forked before a prompt, and a fork that cannot start leaves nothing", async () => {
    const turns = ["Long ago", "Later"].map((prompt) => ({ prompt, reply: "Indeed" }));
    const saved = saveConversation(world(), agent, await world().project(), ...turns);
    // Codex resumes a thread on the provider that its first line names.
    fs.writeFileSync(saved.path, fs.readFileSync(saved.path, "utf8").replace('"openai"', '"scripted"'));
    const text = textOf(saved.path);
    const { sessionId } = await waitFor("it to be listed", () => world().api.session(saved.id));
    const original = new Chat(world(), sessionId, saved.cwd);

    const before = conversations();
    expect(await refusal(world(), 1, ["fork", saved.id, "--", "--no-such-flag"], { cwd: saved.cwd })).toContain(
      "such-flag",
    );
    expect(conversations()).toEqual(before);
    await waitFor(
      "only the original to be listed",
      async () => (await world().api.sessions({ cwd: saved.cwd })).total === 1,
    );

    const beforeItem = (await original.items()).findLast(({ kind }) => kind === "user")?.id;
    const fork = await forkOf(original, { beforeItem, cwd: await world().project() });
    expect((await pastOf(fork, "now")).prompts).toEqual(["Long ago"]);
    expect(textOf(saved.path)).toBe(text);
    expect(await (await fork.desk()).screen()).toContain("Long ago");
  });
});

test("Codex: a fork stays with its thread's provider after the config has changed, and an archived thread forks too", async () => {
  const world = await testWorld({ agents: ["codex"] });
  const chat = await Chat.start(world, "codex");
  await chat.say("one");
  await chat.close();
  const config = join(world.home, ".codex/config.toml");
  const other = `[model_providers.other]\nname = "other"\nbase_url = "${world.model.url}/other"\nrequest_max_retries = 0\n`;
  fs.writeFileSync(config, fs.readFileSync(config, "utf8").replace('"scripted"', '"other"') + other);
  const fork = await forkOf(chat);
  expect(fs.readFileSync(await conversationFile(fork), "utf8")).not.toMatch(/"model_provider(_id)?":"other"/);
  expect((await pastOf(fork, "same")).prompts).toEqual(["say:one"]);

  const file = await conversationFile(chat);
  world.sandbox.writeFile(join(world.home, ".codex/archived_sessions", basename(file)), fs.readFileSync(file, "utf8"));
  fs.rmSync(file);
  await chat.sessionWhere("it to be archived", ({ archived }) => archived);
  expect((await pastOf(await forkOf(chat), "shelved")).prompts).toEqual(["say:one"]);
});
