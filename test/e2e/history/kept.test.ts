import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { filesUnder, listFolder } from "../../../src/platform/files.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import type { Session } from "../../../src/protocol/session.ts";
import { Saved } from "../../history/saved.ts";
import { type AgentId, AGENTS, IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor, type World } from "../../support/world.ts";

const FOLDERS = { claude: ".claude/projects", codex: ".codex/sessions", gemini: ".gemini/tmp" };
const LONG_AGO = Date.now() - 60 * 24 * 3600_000;

/** Codex resumes a thread on the provider that its first line names. */
async function saveOld(world: World, agent: AgentId, prompt: string, cwd?: string): Promise<Saved> {
  const saved = new Saved(world.home, agent, cwd ?? (await world.project()), LONG_AGO).add({ prompt, reply: "Indeed" });
  fs.writeFileSync(saved.path, fs.readFileSync(saved.path, "utf8").replace('"openai"', '"scripted"'));
  saved.bytes = fs.statSync(saved.path).size;
  saved.backdate();
  await waitFor("it to be listed", () => world.api.session(saved.id));
  return saved;
}

async function saveFork(world: World, prompt: string): Promise<[base: Saved, fork: Saved]> {
  const base = await saveOld(world, "codex", `${prompt} trunk`);
  const fork = await saveOld(world, "codex", `${prompt} branch`, base.cwd);
  const pointer = `"history_base":{"thread_id":"${base.id}","end_byte_offset":${base.bytes}}`;
  const text = fs.readFileSync(fork.path, "utf8").replace('"cwd"', `"forked_from_id":"${base.id}",${pointer},"cwd"`);
  fs.writeFileSync(fork.path, text);
  return [base, fork.backdate()];
}

async function found(world: World, words: string): Promise<(string | null)[]> {
  const sessions = await json<Session[]>(world, ["history", ...words.split(" ")]);
  return sessions.map(({ conversationId }) => conversationId);
}

function prompts(world: World, { id, cwd }: Saved): Promise<string[]> {
  return new Chat(world, id, cwd).texts("user");
}

function copies(world: World, { id }: Saved): string[] {
  return listFolder(join(world.codetapHome, "kept")).filter((name) => name.includes(id));
}

eachAgent(({ agent, world, start }) => {
  test("pinned while live, and cleaned up while the daemon is down: it is read, searched and resumed", async () => {
    const chat = await start({ permissionMode: "edit" });
    await chat.say("before the pin");
    await printed(world(), ["pin", chat.id]);
    await chat.send("sub:say:from below");
    const hasSteps = async (): Promise<boolean> => {
      for (const { id } of await chat.requests()) await world().api.answer(id, { option: "allow" });
      const call = (await chat.items()).find(
        (item) => item.kind === "tool" && item.category === "subagent" && item.place,
      );
      const { items } = await world().api.subagentItems(chat.id, call!.place!);
      return items.some((item) => item.kind !== "user" && JSON.stringify(item).includes("from below"));
    };
    await waitFor("the subagent's reply", hasSteps);
    await chat.say("after the pin");
    await chat.close();
    await world().killDaemon("SIGTERM");
    fs.rmSync(join(world().home, FOLDERS[agent]), { recursive: true });
    await world().startDaemon();

    expect(await chat.texts("assistant")).toContain("after the pin");
    const session = await chat.session();
    expect([session.onlyCopy, session.missing]).toEqual([true, undefined]);
    expect(await hasSteps()).toBe(true);
    expect(await found(world(), "after the pin")).toEqual([session.conversationId]);
    await chat.say("resumed");
    expect(chat.modelSaw("say:resumed")).toEqual(expect.arrayContaining(["say:before the pin", "say:after the pin"]));
    expect(await chat.session()).not.toHaveProperty("onlyCopy");
    expect(await hasSteps()).toBe(true);
  });

  test.runIf(IS_FULL)("a running agent whose file is cleaned up gets it back, and loses nothing", async () => {
    const chat = await start();
    await chat.say("still running");
    await world().api.label(chat.id, { title: "Mine" });
    const id = (await chat.session()).conversationId!;
    const [path] = filesUnder(join(world().home, FOLDERS[agent])).filter((file) =>
      basename(file).endsWith(`${id.slice(0, FACTS[agent].idInFileName)}.jsonl`),
    );
    fs.rmSync(path!);
    await waitFor("the file to be back", () => fs.existsSync(path!));
    await chat.say("and on");
    await chat.close();
    expect(await chat.texts("assistant")).toEqual(["still running", "and on"]);
  });
});

describe("a kept conversation", () => {
  const world = sharedWorld();

  test.for(AGENTS)("of $displayName that was only named is kept, and its neighbour is not", async ({ id: agent }) => {
    const named = await saveOld(world(), agent, `Walrus of ${agent}`);
    const other = await saveOld(world(), agent, `Walrus of ${agent} too`, named.cwd);
    await printed(world(), ["rename", named.id, "Mine"]);
    named.add({ prompt: "Later", reply: "Narwhal" });
    for (const { path } of [named, other]) fs.rmSync(path);
    await waitFor("only it", async () => (await found(world(), `walrus narwhal ${agent}`)).join() === named.id);
    await waitFor("the other to go", async () => (await world().api.sessions({ cwd: named.cwd })).total === 1);
    expect(await printed(world(), ["export", named.id])).toContain("Narwhal");
  });

  test("that an earlier release pinned is kept from the next start, also through a lost database", async () => {
    const saved = await saveOld(world(), "claude", "Pinned by hand");
    const { sessionId } = await world().api.session(saved.id);
    await world().killDaemon("SIGTERM");
    const db = new Database(world().paths.database);
    db.run("UPDATE sessions SET pinned = 1, only_found = 0 WHERE id = ?", sessionId);
    db.close();
    await world().startDaemon();
    await world().killDaemon("SIGTERM");
    for (const path of [saved.path, world().paths.database, world().paths.spare, world().paths.index]) fs.rmSync(path);
    await world().startDaemon();
    expect(await world().api.session(saved.id)).toMatchObject({ sessionId, pinned: true, onlyCopy: true });
    expect(await found(world(), "pinned hand")).toEqual([saved.id]);
  });

  test("that is a Codex fork keeps the thread that it began in, without listing it", async () => {
    const [base, fork] = await saveFork(world(), "Oak");
    await world().api.label(fork.id, { pinned: true });
    fs.rmSync(base.path);
    await waitFor("its past to be back", () => fs.existsSync(base.path));
    await world().killDaemon("SIGTERM");
    for (const { path } of [base, fork]) fs.rmSync(path);
    await world().startDaemon();
    expect(await prompts(world(), fork)).toEqual(["Oak trunk", "Oak branch"]);
    expect(await found(world(), "oak trunk")).toEqual([fork.id]);
  });

  test("goes back to the agent when its pin is taken off, and is deleted only when that is confirmed", async () => {
    const saved = await saveOld(world(), "claude", "Mayfly");
    const [bytes, { mtimeMs }] = [fs.readFileSync(saved.path, "utf8"), fs.statSync(saved.path)];
    const pinAndLose = async (): Promise<void> => {
      await printed(world(), ["pin", saved.id]);
      expect(await refusal(world(), 1, ["delete", saved.id, "--yes"])).toContain("delete it in the agent");
      fs.rmSync(dirname(saved.path), { recursive: true });
      await waitFor("the copy to stand in", async () => (await world().api.session(saved.id)).onlyCopy);
    };
    await pinAndLose();
    expect(await json<Session>(world(), ["pin", saved.id, "--undo"])).not.toHaveProperty("onlyCopy");
    expect([fs.readFileSync(saved.path, "utf8"), copies(world(), saved)]).toEqual([bytes, []]);
    expect(fs.statSync(saved.path).mtimeMs).toBeCloseTo(mtimeMs, -1);

    await pinAndLose();
    expect(await refusal(world(), 1, ["delete", saved.id])).toMatch(
      `only copy of "${(await world().api.session(saved.id)).title}"`,
    );
    expect(await found(world(), "mayfly")).toEqual([saved.id]);
    await printed(world(), ["delete", saved.id, "--yes"]);
    expect([await found(world(), "mayfly"), copies(world(), saved)]).toEqual([[], []]);
  });

  test.runIf(IS_FULL)("outlives Gemini CLI's own clean-up, which spares it when it is resumed", async () => {
    const saved = await saveOld(world(), "gemini", "From last season");
    await world().api.label(saved.id, { pinned: true });
    const newer = await Chat.start(world(), "gemini", { cwd: saved.cwd });
    await waitFor("the clean-up", async () => (await world().api.session(saved.id)).onlyCopy);
    await newer.close();
    const chat = new Chat(world(), (await world().api.session(saved.id)).sessionId, saved.cwd);
    await chat.say("awake");
    expect(chat.modelSaw("say:awake")).toEqual(["From last season", "say:awake"]);
    await chat.close();
    expect(await chat.texts("assistant")).toEqual(["Indeed", "awake"]);
  });
});

test("rollouts that Codex has compressed are listed, searched, read and resumed", async () => {
  const world = await testWorld({ agents: ["codex"] });
  const [saved, archived] = [await saveOld(world, "codex", "Pressed flower"), await saveOld(world, "codex", "Shelved")];
  await world.api.label(archived.id, { archived: true });
  const agentArgs = ["-c", "features.local_thread_store_compression=true"];
  const compressor = await Chat.start(world, "codex", { agentArgs });
  await waitFor("Codex to compress them", () => [saved, archived].every(({ path }) => !fs.existsSync(path)));
  await compressor.close();
  await waitFor("it to be listed again", async () => !(await world.api.session(saved.id)).missing);

  expect(await found(world, "pressed flower")).toEqual([saved.id]);
  expect(await prompts(world, saved)).toEqual(["Pressed flower"]);
  expect(await world.api.session(archived.id)).toMatchObject({ archived: true });
  expect(await refusal(world, 1, ["trim", saved.id, "--all"])).toContain("Resume the conversation once");
  const chat = new Chat(world, (await world.api.session(saved.id)).sessionId, saved.cwd);
  await chat.say("unpacked");
  expect(chat.modelSaw("say:unpacked")).toEqual(["Pressed flower", "say:unpacked"]);
  expect(await chat.texts("assistant")).toEqual(["Indeed", "unpacked"]);
});

test("`codetap uninstall` does not offer its folder for deletion without naming the only copies in it", async () => {
  const world = await testWorld({ agents: [] });
  const [lost, other] = [await saveOld(world, "claude", "Last one"), await saveOld(world, "claude", "Still there")];
  for (const { id } of [lost, other]) await world.api.label(id, { pinned: true });
  expect(await printed(world, ["uninstall"])).not.toContain("only");
  fs.rmSync(lost.path);
  expect(await printed(world, ["uninstall"])).toMatch(/only\scopy\sis\sin\s\S+:\s1\./);
});

// Linux has a second file system there. Elsewhere the unit test's stand-in for one must do.
test.runIf(process.platform === "linux")(
  "on another disk, the copy has what came while the daemon was down",
  async () => {
    const world = await testWorld({ agents: [] });
    const elsewhere = fs.mkdtempSync("/dev/shm/codetap-");
    onTestFinished(() => fs.rmSync(elsewhere, { recursive: true }));
    expect(fs.statSync(elsewhere).dev).not.toBe(fs.statSync(world.home).dev);
    fs.symlinkSync(elsewhere, join(world.codetapHome, "kept"));
    const all = await Promise.all(AGENTS.map(({ id }) => saveOld(world, id, "Pinned")));
    for (const { id } of all) await world.api.label(id, { pinned: true });
    await world.killDaemon();
    for (const saved of all) saved.add({ prompt: "Meanwhile", reply: "Okapi" });
    for (const folder of Object.values(FOLDERS)) fs.rmSync(join(world.home, folder), { recursive: true });
    await world.startDaemon();
    for (const saved of all) expect(await prompts(world, saved)).toEqual(["Pinned", "Meanwhile"]);
    expect(await found(world, "okapi")).toHaveLength(all.length);
    for (const { id } of all) await world.api.label(id, { pinned: false });
    for (const folder of Object.values(FOLDERS))
      expect(listFolder(dirname(join(world.home, folder)))).not.toContain("codetap-kept");
  },
);
