// The list and the search, on made-up files in each agent's format. No agent runs.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import type { SessionQuery } from "../../../src/clients/api/api.ts";
import { numberedTurns, type Saved, saveConversation } from "../../support/history.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { AGENTS, waitFor, type World } from "../../support/world.ts";

async function found(world: World, query: SessionQuery): Promise<(string | null)[]> {
  await world.api.history("indexed");
  return (await world.api.sessions(query)).sessions.map(({ conversationId }) => conversationId);
}

function untilFound(world: World, q: string, ...expected: Saved[]): Promise<unknown> {
  const ids = JSON.stringify(expected.map(({ id }) => id));
  return waitFor(
    `"${q}" to be in ${expected.length} conversations`,
    async () => JSON.stringify(await found(world, { q })) === ids,
  );
}

describe.each(AGENTS)("$displayName", ({ id: agent }) => {
  const world = sharedWorld({ agents: [] });
  const save = async (prompt: string, reply = "Done."): Promise<Saved> => {
    const saved = saveConversation(world(), agent, await world().project(), { prompt, reply });
    await untilFound(world(), prompt, saved);
    return saved;
  };

  test("a conversation in a new folder is listed under its project and agent", async () => {
    const saved = await save("Fix the gutter");
    const { sessions, total, indexing } = await world().api.sessions({ cwd: saved.cwd, adapter: agent });
    expect({ total, indexing }).toEqual({ total: 1, indexing: false });
    expect(sessions[0]).toMatchObject({
      adapter: agent,
      conversationId: saved.id,
      cwd: saved.cwd,
      firstPrompt: "Fix the gutter",
      state: "saved",
      model: expect.any(String),
      lastModified: (await world().api.items(saved.id)).items.at(-1)?.at,
    });
    expect(await world().api.projects()).toContainEqual(expect.objectContaining({ path: saved.cwd, sessions: 1 }));
  });

  test("an append, a rewrite and a deletion are followed", async () => {
    const saved = await save("About aardvarks");
    saved.add(...numberedTurns(400), { prompt: "More", reply: "Badgers too" });
    await untilFound(world(), "aardvarks badgers", saved);
    saved.add({ prompt: "And capybaras", reply: "Yes" });
    await untilFound(world(), "aardvarks badgers capybaras", saved);

    fs.writeFileSync(saved.path, fs.readFileSync(saved.path, "utf8").replaceAll("aardvarks", "zeppelins"));
    await untilFound(world(), "zeppelins capybaras", saved);
    expect(await found(world(), { q: "aardvarks" })).toEqual([]);

    fs.rmSync(saved.path);
    await untilFound(world(), "zeppelins");
    await expect(world().api.session(saved.id)).rejects.toMatchObject({ code: "not_found" });
  });

  test("the order follows the last message, whatever happens to a file", async () => {
    const cwd = await world().project();
    const [old, recent] = ["Older otters", "Newer newts"].map((prompt) =>
      saveConversation(world(), agent, cwd, { prompt, reply: "Noted" }),
    ) as [Saved, Saved];
    fs.utimesSync(recent.path, 1000, 1000);
    await untilFound(world(), "noted", recent, old);

    fs.writeFileSync(old.path, fs.readFileSync(old.path, "utf8").replaceAll("otters", "oxen"));
    old.append(old.writer.prompt("/exit"));
    await untilFound(world(), "oxen", old);
    expect(await found(world(), { cwd })).toEqual([recent.id, old.id]);
    old.add({ prompt: "Go on", reply: "Noted" });
    await untilFound(world(), "noted", old, recent);
  });

  test("a hit opens among its neighbours, and pages lead on from it", async () => {
    const saved = await save("Count along");
    saved.add(...numberedTurns(300).with(120, { prompt: "Where?", reply: "Behind the xylophone, as ever." }));
    await untilFound(world(), "xylo", saved);
    const { hit } = (await world().api.sessions({ q: "xylo" })).sessions[0]!;
    expect(hit?.snippet).toEqual([
      { text: "Behind the ", match: false },
      { text: "xylo", match: true },
      { text: "phone, as ever.", match: false },
    ]);
    const page = await world().api.items(saved.id, { around: hit?.place, limit: 4 });
    expect(page.items).toMatchObject([
      { text: "reply 119" },
      { text: "Where?" },
      { id: hit?.itemId },
      { text: "prompt 121" },
    ]);
    expect((await world().api.items(saved.id, { after: page.after, limit: 1 })).items).toMatchObject([
      { text: "reply 121" },
    ]);
  });

  test("a broken first line costs only itself, and an empty file is named", async () => {
    const saved = await save("Polish the doorknob");
    const empty = saved.path.replace(/.{4}\.jsonl$/, "0000.jsonl");
    fs.writeFileSync(empty, "");
    fs.writeFileSync(saved.path, fs.readFileSync(saved.path, "utf8").slice(9).replaceAll("doorknob", "doorbell"));
    const session = await waitFor(
      "the damaged conversation",
      async () => (await world().api.sessions({ q: "doorbell" })).sessions[0],
    );
    expect(session).toMatchObject({ cwd: saved.cwd, firstPrompt: "Polish the doorbell" });
    expect((await world().api.items(session.sessionId)).items).toMatchObject([
      { kind: "notice", text: expect.stringContaining("damaged") },
      { text: "Polish the doorbell" },
      { text: "Done." },
    ]);
    expect((await world().api.history("indexed")).unreadable).toEqual([{ path: empty, problem: "It is empty." }]);
  });

  test("one whose folder is gone opens, and says why it is not resumed", async () => {
    const saved = await save("Sweep the chimney");
    fs.rmSync(saved.cwd, { recursive: true });
    expect(await world().api.session(saved.id)).toMatchObject({ missing: "folder" });
    expect((await world().api.items(saved.id)).items).toHaveLength(2);
    await expect(world().api.send(saved.id, { id: "1", text: "Go on" })).rejects.toMatchObject({
      code: "bad_folder",
      message: expect.stringContaining(saved.cwd),
    });
  });
});

describe("one daemon", () => {
  const world = sharedWorld({ agents: [] });

  test("prefixes, accents, CJK and punctuation are found as they are typed", async () => {
    const cwd = await world().project("words");
    const reply = `Use C++ or ptr->next, "quoted" NEAR(x) at the Café. 東京都に行く 한국어를 100% snake_case 🎉`;
    const wanted = saveConversation(world(), "codex", cwd, { prompt: "First", reply });
    const other = saveConversation(world(), "codex", cwd, {
      prompt: "Second",
      reply: "Use C or ptr next, quoted near x, 京 東 100",
    });
    await untilFound(world(), "second", other);
    for (const q of [
      "c++",
      "->",
      "ptr->ne",
      '"quoted"',
      '"',
      "NEAR(",
      "CAFE",
      "cafe\u0301",
      "東京",
      "京都",
      "한국",
      "100%",
      "_",
      "case",
      "🎉",
      "first café",
    ]) {
      const { sessions } = await world().api.sessions({ q, cwd });
      expect(
        sessions.map(({ conversationId }) => conversationId),
        q,
      ).toEqual([wanted.id]);
      expect(
        sessions[0]?.hit?.snippet.some(({ match }) => match),
        q,
      ).toBe(true);
    }
    for (const q of ["*", "first second", "irst", "first OR second", "'; --", "\0", "\\", "^", "x".repeat(5000)]) {
      expect(await found(world(), { q, cwd }), q).toEqual([]);
    }
  });

  test("what was rewound leaves the search", async () => {
    const saved = saveConversation(world(), "gemini", await world().project(), { prompt: "Keep this", reply: "Kept" });
    const [abandoned] = saved.writer.prompt("Abandon this") as { id: string }[];
    saved.append([abandoned!, ...saved.writer.answer("Abandoned")]);
    saved.add(...numberedTurns(400));
    await untilFound(world(), "abandon 399", saved);
    saved.append([{ $rewindTo: abandoned?.id }]);
    await untilFound(world(), "abandon");
    await untilFound(world(), "kept", saved);
  });

  test("labels are kept, also when the agent deletes its file", async () => {
    const cwd = await world().project();
    const [first, second] = ["one", "two"].map((prompt) =>
      saveConversation(world(), "claude", cwd, { prompt, reply: "Labelled" }),
    ) as [Saved, Saved];
    await waitFor("both", async () => (await found(world(), { cwd })).length === 2);
    expect(await world().api.label(first.id, { title: " My\nname ", pinned: true })).toMatchObject({
      title: "My name",
      pinned: true,
    });
    const { total } = await world().api.sessions();
    await world().api.label(second.id, { archived: true });
    expect((await world().api.sessions()).total).toBe(total - 1);
    first.add({ prompt: "Go on", reply: "Ocelots" });
    await untilFound(world(), "ocelots", first);
    expect(await found(world(), { cwd })).toEqual([first.id]);
    expect(await found(world(), { pinned: true })).toEqual([first.id]);
    expect(await found(world(), { archived: true })).toEqual([second.id]);
    for (const q of ["my name", "NAMÉ my", "name ocelots"]) expect(await found(world(), { q }), q).toEqual([first.id]);
    expect(await found(world(), { q: "name two" })).toEqual([]);
    expect(await found(world(), { q: "labelled" })).toEqual([first.id, second.id]);

    fs.rmSync(dirname(first.path), { recursive: true });
    await untilFound(world(), "labelled", first);
    expect(await world().api.session(first.id)).toMatchObject({ title: "My name", onlyCopy: true });
    expect(await world().api.session(second.id)).toMatchObject({ archived: true, missing: "file" });
  });

  test("Codex: titles, archived threads and reverted ones, but no subagent's", async () => {
    const cwd = await world().project();
    const [thread, subagent] = ["thread", "child"].map((prompt) =>
      saveConversation(world(), "codex", cwd, { prompt, reply: "Original" }),
    ) as [Saved, Saved];
    fs.writeFileSync(
      subagent.path,
      fs.readFileSync(subagent.path, "utf8").replace('"source":"cli"', '"source":{"subagent":{}}'),
    );
    const { sessionId } = await waitFor("the thread", () => world().api.session(thread.id));
    const named = JSON.stringify({ id: thread.id, thread_name: "Named apart" });
    fs.writeFileSync(join(world().home, ".codex", "session_index.jsonl"), `${named}\n`);
    await untilFound(world(), "named apart", thread);
    expect((await world().api.sessions({ cwd })).sessions).toMatchObject([{ sessionId, title: "Named apart" }]);

    const reverted = thread.path.replace(".jsonl", `_${subagent.id}.jsonl`);
    fs.writeFileSync(reverted, fs.readFileSync(thread.path, "utf8").replaceAll("Original", "Reverted"));
    await untilFound(world(), "reverted", thread);
    expect(await found(world(), { q: "original" })).toEqual([]);

    const archive = join(world().home, ".codex", "archived_sessions");
    fs.mkdirSync(archive);
    fs.renameSync(reverted, reverted.replace(dirname(reverted), archive));
    await waitFor("it to be archived", async () => (await world().api.session(sessionId)).archived);
    expect((await world().api.items(sessionId)).items.at(-1)).toMatchObject({ text: "Reverted" });
  });

  test("Codex: a fork is a conversation of its own, that begins in another's file", async () => {
    const cwd = await world().project();
    const [base, fork] = ["The trunk", "A branch"].map((prompt) =>
      saveConversation(world(), "codex", cwd, { prompt, reply: "Grown" }),
    ) as [Saved, Saved];
    const text = fs
      .readFileSync(fork.path, "utf8")
      .replace('"cwd"', `"forked_from_id":"${base.id}","cwd"`)
      .replace(
        '"history_mode"',
        `"history_base":{"thread_id":"${base.id}","end_byte_offset":${base.bytes}},"history_mode"`,
      );
    fs.writeFileSync(fork.path, text);
    await untilFound(world(), "trunk branch", fork);
    expect((await world().api.sessions({ cwd })).sessions).toMatchObject([
      { conversationId: fork.id, firstPrompt: "The trunk" },
      { conversationId: base.id, firstPrompt: "The trunk" },
    ]);
  });

  test("Gemini: a JSON file in a hashed folder, and then its JSONL copy", async () => {
    const cwd = await world().project();
    const log = saveConversation(world(), "gemini", cwd, { prompt: "Old and new", reply: "From the log" });
    const text = fs.readFileSync(log.path, "utf8");
    const [header, ...messages] = text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line.replace("the log", "the document")));
    fs.rmSync(dirname(dirname(log.path)), { recursive: true });
    const gemini = join(world().home, ".gemini");
    fs.writeFileSync(join(gemini, "projects.json"), JSON.stringify({ projects: { [cwd]: "slug" } }));
    const document = { ...header, messages: messages.filter(({ id }) => id), summary: "Summed up" };
    world().sandbox.writeFile(
      join(gemini, "tmp", header.projectHash, "chats", "session-1-abc.json"),
      JSON.stringify(document, null, 2),
    );
    await untilFound(world(), "document summed", log);
    const session = await world().api.session(log.id);
    expect(session).toMatchObject({ cwd, title: "Summed up" });

    const copy = join(gemini, "tmp", "slug", "chats", "session-1-abc.jsonl");
    world().sandbox.writeFile(copy, text);
    await untilFound(world(), "from log", log);
    expect((await world().api.sessions({ cwd })).sessions).toMatchObject([{ sessionId: session.sessionId }]);
    expect(await found(world(), { q: "document" })).toEqual([]);
    fs.rmSync(copy);
    await untilFound(world(), "document", log);
  });
});

test("it catches up after a stop, and fixes its index, with every id unchanged", async () => {
  const world = await testWorld({ agents: [], start: false });
  const cwd = await world.project();
  const [grown, deleted, ...others] = Array.from({ length: 240 }, (_, index) =>
    saveConversation(world, AGENTS[index % 3]!.id, cwd, { prompt: `Number ${index}`, reply: "Before" }).backdate(),
  ) as [Saved, Saved, ...Saved[]];
  const ids = async (): Promise<string[]> => {
    const all: string[] = [];
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page = await world.api.sessions({ limit: 70, cursor });
      all.push(...page.sessions.map(({ sessionId }) => sessionId));
      ({ cursor } = page);
    }
    return all;
  };
  await world.startDaemon();
  // Asked for at once, it is waited for.
  expect(await world.api.session(others[0]!.id)).toMatchObject({ firstPrompt: "Number 2" });
  await world.api.history("indexed");
  expect(new Set(await ids()).size).toBe(240);

  await world.killDaemon();
  grown.add({ prompt: "Meanwhile", reply: "After" });
  fs.rmSync(deleted.path);
  const added = saveConversation(world, "claude", await world.project(), { prompt: "New", reply: "After" });
  await world.startDaemon();
  expect(new Set(await found(world, { q: "after" }))).toEqual(new Set([added.id, grown.id]));
  const before = await ids();
  expect(await found(world, { limit: 3 })).toEqual([added.id, grown.id, others.at(-1)?.id]);
  expect(before).toHaveLength(240);

  const { index } = world.paths;
  const damages = [
    () => fs.writeFileSync(index, "Not a database. ".repeat(999)),
    () => fs.writeFileSync(index, fs.readFileSync(index).fill(7, 8192)),
    () => fs.rmSync(index),
  ];
  for (const [number, damage] of damages.entries()) {
    if (number === 0) await world.killDaemon("SIGTERM");
    damage();
    for (const suffix of ["-wal", "-shm"]) fs.rmSync(index + suffix, { force: true });
    if (number === 0) await world.startDaemon();
    await waitFor("the search to work again", async () => (await found(world, { q: "meanwhile" })).includes(grown.id));
    expect(await ids()).toEqual(before);
  }
});
