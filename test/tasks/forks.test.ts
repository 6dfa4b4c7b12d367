import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Api } from "../../src/clients/api/api.ts";
import { defaultConfig } from "../../src/platform/config.ts";
import { filesUnder, listFolder } from "../../src/platform/files.ts";
import type { ForkBody } from "../../src/protocol/fork.ts";
import type { Session, StartBody } from "../../src/protocol/session.ts";
import { withoutNote } from "../../src/protocol/upload-rules.ts";
import { ABLE, BARE } from "../core/support/adapters.ts";
import { Chat } from "../core/support/rig.ts";
import { ServedRig } from "../core/support/served.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { DOT_ENV, growMonorepo, LOGO } from "../support/monorepo.ts";
import { finishedTask, writeFile } from "./shop.ts";

const config = { checkpoints: defaultConfig().checkpoints };
const [ONE, TWO] = ["#write:a.txt=one", "#write:a.txt=two"];

/** A session that has written `one`, and then `two`, into a.txt. */
async function twoTurns(rig: ServedRig, body: Partial<StartBody> = {}): Promise<Chat> {
  const chat = await rig.start({ adapter: ABLE, ...body });
  for (const prompt of [ONE, TWO]) {
    await chat.say(prompt);
    await rig.until("its changes", () => chat.session.lastTurn?.changes);
  }
  return chat;
}

function inRepository(): Promise<ServedRig> {
  return ServedRig.create({ config, files: { "a.txt": "start\n", ".gitignore": "*.log\n" } });
}

async function fork(rig: ServedRig, { id }: Chat, body?: ForkBody, api: Api = rig.api): Promise<Chat> {
  return new Chat(rig, (await api.forks.start(id, body)).sessionId);
}

async function promptsOf(chat: Chat): Promise<string[]> {
  return (await chat.items()).flatMap((item) => (item.kind === "user" ? withoutNote(item.text) : []));
}

function textIn({ session }: Chat, path = "a.txt"): string {
  return fs.readFileSync(join(session.cwd, path), "utf8");
}

/** What the model is told with the first prompt of a new fork. */
async function toldIn(rig: ServedRig, chat: Chat, body: ForkBody): Promise<string> {
  await (await fork(rig, chat, { ...body, prompt: "Go" })).outcomeOf("first");
  return rig.prompts.at(-1)!;
}

async function idOf(rig: ServedRig, { id }: Chat, prompt: string): Promise<string | undefined> {
  for (let before: string | null | undefined; before !== null;) {
    const page = await rig.api.items(id, { before });
    const found = page.items.find((item) => item.kind === "user" && withoutNote(item.text) === prompt);
    if (found) return found.id;
    before = page.before;
  }
  throw new Error(`No prompt says ${prompt}`);
}

/** All that a fork could leave behind. */
async function traces(rig: ServedRig): Promise<unknown> {
  const { project, paths, api } = rig;
  return {
    sessions: (await api.sessions()).sessions.map(({ sessionId }) => sessionId).toSorted(),
    messages: rig.daemon.view.messages,
    files: [paths.journal, paths.uploads, join(paths.root, "worktrees")].flatMap(filesUnder),
    launches: listFolder(paths.launches),
    git: [project.git("branch"), project.git("worktree", "list"), project.git("diff")],
    worktrees: await api.forks.worktrees(),
  };
}

describe("a fork", () => {
  test("is cut before or after a turn, says where it came from, and is made once for one id", async () => {
    const rig = await ServedRig.create({ config });
    const chat = await twoTurns(rig);
    const first = await json<Session>(rig, ["fork", chat.id.slice(0, 8), "--before", chat.turns[1]!.id, "Go", "on"]);
    const branch = new Chat(rig, first.sessionId);
    await branch.outcomeOf("first");
    expect(await promptsOf(branch)).toEqual([ONE, "Go on"]);
    expect(rig.prompts.at(-1)).toContain("Files may have changed");
    expect(first).toMatchObject({ title: `Fork of ${ONE}`, forkedFrom: { sessionId: chat.id } });
    expect(await printed(rig, ["show", branch.id])).toContain(`Forked from ${chat.id.slice(0, 8)}`);

    const [once, twice] = await Promise.all([1, 2].map(() => fork(rig, chat, { id: "same", after: "1" })));
    await rig.crash();
    expect([twice!.id, (await fork(rig, chat, { id: "same", after: "1" })).id]).toEqual([once!.id, once!.id]);
    expect(await promptsOf(once!)).toEqual([ONE]);
    expect(await promptsOf(await fork(rig, chat, { after: "last" }))).toEqual([ONE, TWO]);
    expect((await fork(rig, branch)).session.title).toBe(`Fork of ${ONE}`);
    branch.agent.clear();
    expect(branch.session.forkedFrom).toBeUndefined();
  });

  test("keeps the settings, the trust and the key of its original, unless it is given others", async () => {
    const rig = await ServedRig.create({ config });
    const env = { ...rig.project.env, ABLE_KEY: "company" };
    const chat = await twoTurns(rig, {
      env,
      model: "small",
      permissionMode: "careful",
      trust: true,
      agentArgs: ["-x"],
    });
    const like = { settings: { model: "small", permissionMode: "careful" }, trust: true, extraArgs: ["-x"], env };
    expect((await fork(rig, chat)).agent.launch).toMatchObject(like);
    const elsewhere = { cwd: rig.project.home, model: "large", env: { ...env, ABLE_KEY: "private" } };
    const other = { ...like, settings: { ...like.settings, model: "large" }, trust: false };
    expect((await fork(rig, chat, elsewhere)).agent.launch).toMatchObject(other);

    for (const { sessionId } of await rig.api.activeSessions()) await rig.api.close(sessionId);
    await rig.crash();
    await expect(fork(rig, chat)).rejects.toMatchObject({ code: "needs_consent" });
    expect((await fork(rig, chat, { env })).agent.launch.env).toMatchObject(env);
  });

  test("stays on its original's account, unless the user names another", async () => {
    const rig = await inRepository();
    await rig.api.accounts.add({ name: "work", adapter: ABLE, env: { ABLE_KEY: "company" } });
    const chat = await twoTurns(rig, { account: "work" });
    const [same, other] = [await fork(rig, chat), await fork(rig, chat, { account: "default" })];
    expect([same.session.account, same.agent.launch.env.ABLE_KEY]).toEqual(["work", "company"]);
    const { ABLE_KEY, ABLE_HOME } = other.agent.launch.env;
    expect([other.session.account, ABLE_KEY, ABLE_HOME]).toEqual([undefined, undefined, undefined]);
    const agent = rig.apiWith(rig.tokenOf(chat));
    await expect(fork(rig, chat, { account: "default" }, agent)).rejects.toThrow("another account");
  });

  test("gains no rights: a reviewer's is read-only, and an agent's is its child", async () => {
    const rig = await inRepository();
    const chat = await twoTurns(rig, { permissionMode: "edit", trust: true, agentArgs: ["-x"] });
    const reviewer = new Chat(rig, (await rig.api.reviews.start(chat.id, { adapter: ABLE })).sessionId);
    await reviewer.outcomeOf("first");
    expect((await fork(rig, reviewer)).agent.launch.readOnly).toBe(true);
    await expect(fork(rig, reviewer, { permissionMode: "yolo" })).rejects.toMatchObject({ code: "forbidden" });

    const agent = rig.apiWith(rig.tokenOf(chat));
    for (const body of [
      { permissionMode: "yolo" },
      { trust: true },
      { worktree: true },
      { before: "1", restore: true },
    ])
      await expect(fork(rig, chat, body, agent)).rejects.toMatchObject({ code: "forbidden" });
    await expect(fork(rig, reviewer, {}, agent)).rejects.toMatchObject({ code: "forbidden" });
    const child = await fork(rig, chat, {}, agent);
    expect(child.agent.launch).toMatchObject({ settings: { permissionMode: "edit" }, trust: false, extraArgs: [] });
    for (const one of [child, await fork(rig, child)]) expect(rig.core.records.get(one.id).parentId).toBe(chat.id);
  });

  test.each([{}, { worktree: true }, { restore: true }])("that cannot start leaves nothing behind: %o", async (how) => {
    const rig = await inRepository();
    const chat = await twoTurns(rig);
    const before = await traces(rig);
    const body = { ...how, id: "again", before: "2", prompt: "Go" };
    await expect(fork(rig, chat, { ...body, model: "unknown" })).rejects.toThrow("No such model");
    expect(await traces(rig)).toEqual(before);
    expect((await fork(rig, chat, body)).session.state).not.toBe("saved");
  });

  test("names the cause of a mistake", async () => {
    const rig = await ServedRig.create({ config });
    const [chat, bare] = [await twoTurns(rig), await rig.start()];
    expect(await refusal(rig, 1, ["fork", chat.id, "--before", "nope"])).toContain("codetap turns");
    expect(await refusal(rig, 1, ["fork", chat.id, "--worktree"])).toMatch(/not in a git repository.*git init/s);
    expect(await refusal(rig, 2, ["fork", chat.id, "--adapter", bare.session.adapter])).toContain(
      "stays with its agent",
    );
    expect(await refusal(rig, 2, ["fork", chat.id, "--again"])).toContain("needs the new prompt");
    expect(await refusal(rig, 1, ["fork", bare.id])).toContain("no conversation that CodeTap can fork");
    await expect(fork(rig, await fork(rig, chat), { before: "1" })).rejects.toThrow("Fork it whole");
    await expect(fork(rig, chat, { before: "1", after: "1" })).rejects.toThrow("one point");
    await expect(fork(rig, chat, { beforeItem: "nope" })).rejects.toThrow("not a saved prompt");
    rig.project.git("init");
    expect(await refusal(rig, 1, ["fork", chat.id, "--worktree"])).toContain("no commit");
  });
});

describe("a fork's agent", () => {
  test("hears of a restore that went with the prompt that is left out, if its files have it", async () => {
    const rig = await inRepository();
    const chat = await twoTurns(rig);
    await printed(rig, ["restore", chat.id]);
    expect(await toldIn(rig, chat, {})).toContain("The user took back");
    expect(await toldIn(rig, chat, { after: "2", worktree: true })).not.toContain("The user took back");
    await chat.say("Third");
    await chat.say("Fourth");
    await rig.until("its changes", () => chat.session.lastTurn?.changes);
    expect(await toldIn(rig, chat, { before: "3", restore: true })).toContain("The user took back");
    expect([await toldIn(rig, chat, { before: "4" }), await toldIn(rig, chat, { before: "1" })]).toEqual(["Go", "Go"]);
  });

  test("is kept out of the first folder, also in a fork of a fork", async () => {
    const rig = await inRepository();
    const branch = await fork(rig, await twoTurns(rig), { worktree: true });
    await branch.say("Third");
    const warning = `began in ${rig.project.root}, and now goes on in ${branch.session.cwd}`;
    expect(await toldIn(rig, branch, { before: "1", restore: true })).toContain(warning);
    const ofInherited = await toldIn(rig, branch, { beforeItem: await idOf(rig, branch, TWO) });
    expect(ofInherited).toContain(warning);
    expect(ofInherited).toContain("Files may have changed");
  });
});

describe("a session that has moved", () => {
  test("is forked at an earlier turn by the agent that ran it, in no higher mode", async () => {
    const rig = await inRepository();
    const chat = await twoTurns(rig, { permissionMode: "yolo" });
    await printed(rig, ["move", chat.id, "--adapter", BARE]);
    const whole = await fork(rig, chat, { after: "2" });
    expect(await promptsOf(whole)).toEqual([ONE, TWO]);
    expect(whole.session).toMatchObject({ adapter: ABLE, permissionMode: "ask" });
    const again = await fork(rig, chat, { beforeItem: await idOf(rig, chat, TWO), restore: true });
    expect([await promptsOf(again), textIn(again)]).toEqual([[ONE], "one\n"]);
  });

  test("gives the handover to a fork that lacks the prompt which it went with", async () => {
    const rig = await inRepository();
    rig.model.script = withoutNote;
    const chat = await twoTurns(rig, { adapter: BARE });
    await printed(rig, ["move", chat.id, "--adapter", ABLE]);
    expect(await toldIn(rig, chat, {})).toContain(`> User: ${ONE}`);
    await chat.say("Third");
    expect(await toldIn(rig, chat, { before: "3", restore: true })).toContain(`> User: ${ONE}`);
  });
});

test("a task's removal waits for a fork that works in its worktree, and then closes it", async () => {
  const rig = await inRepository();
  const worker = await finishedTask(rig, ONE, { adapter: ABLE });
  const branch = await fork(rig, worker);
  await branch.hold();
  const remove = ["task", "remove", worker.id, "--discard"];
  expect(await refusal(rig, 1, remove)).toContain(`${branch.id.slice(0, 8)} is at work`);
  branch.agent.goOn();
  await branch.outcomeOf("#hold");
  await printed(rig, remove);
  expect(branch.session.state).toBe("saved");
});

describe("edit and send again", () => {
  test("changes nothing while a file is someone else's or a turn runs, and can be undone", async () => {
    const rig = await inRepository();
    const chat = await twoTurns(rig);
    rig.project.write({ "a.txt": "the user's\n" });
    const before = await traces(rig);
    const again = ["fork", chat.id, "--before", "2", "--again", "Better"];
    expect(await refusal(rig, 1, again)).toMatch(/a\.txt.*add --force/);
    expect(await traces(rig)).toEqual(before);
    await chat.hold();
    expect(await refusal(rig, 1, [...again, "--force"])).toContain("at work");
    chat.agent.goOn();
    await chat.outcomeOf("#hold");
    expect(await traces(rig)).toEqual(before);

    const branch = new Chat(rig, (await json<Session>(rig, [...again, "--force"])).sessionId);
    await branch.outcomeOf("first");
    expect([await promptsOf(branch), textIn(branch)]).toEqual([[ONE, "Better"], "one\n"]);
    await printed(rig, ["restore", chat.id, "--undo"]);
    expect(textIn(chat)).toBe("the user's\n");
  });

  test.each([false, true])("restores a fork's files for an inherited prompt; in a worktree: %s", async (worktree) => {
    const rig = await inRepository();
    const chat = await twoTurns(rig);
    const branch = await fork(rig, chat, { worktree });
    await chat.say("#write:later.txt=original");
    await branch.say("#write:own.txt=fork");
    const prompt = (await branch.items()).find((item) => item.kind === "user" && item.text === TWO)!;
    expect(await rig.api.restores.planAt(branch.id, prompt.at!)).toMatchObject({
      files: [{ path: "a.txt" }, { path: "own.txt" }],
      laterTurns: 1,
      changedSince: [],
    });
    const again = await fork(rig, branch, { beforeItem: prompt.id, restore: true });
    expect([textIn(again), fs.existsSync(join(again.session.cwd, "own.txt"))]).toEqual(["one\n", false]);
    expect([textIn(chat), textIn(chat, "later.txt")]).toEqual([worktree ? "two\n" : "one\n", "original\n"]);
  });
});

describe("a fork's worktree", () => {
  test("of a monorepo has that turn's commit and files, the ignored ones that are named, and runs no hook", async () => {
    const rig = await inRepository();
    const { project } = rig;
    const run = async ([program, ...args]: string[], cwd: string): Promise<unknown> =>
      program === "git" ? project.git("-C", cwd, ...args) : fs.chmodSync(join(cwd, args.at(-1)!), 0o755);
    await growMonorepo({ write: writeFile, run }, project.root);
    project.write({
      ".worktreeinclude": ".env\n",
      "notes/private": "x",
      ".codetap.json": '{"setup": "touch ../set-up"}',
    });
    project.write({ ".git/hooks/post-checkout": `#!/bin/sh\ntouch '${project.at("../hooked")}'\n` }, 0o755);
    const head = project.git("rev-parse", "HEAD");
    const chat = await twoTurns(rig, { cwd: project.at("packages/api") });
    project.commitAll();

    const branch = await fork(rig, chat, { after: "1", worktree: true });
    const [site] = await rig.api.forks.worktrees();
    expect(branch.session).toMatchObject({ cwd: join(site!.worktree, "packages/api"), branch: site!.branch });
    expect(project.git("rev-parse", site!.branch)).toBe(head);
    const paths = ["a.txt", ".env", "../../vendor/lib/lib.txt", "../../assets/logo.png"];
    expect(paths.map((path) => textIn(branch, path))).toEqual(["one\n", DOT_ENV, "library\n", LOGO]);
    expect(
      [join(site!.worktree, "notes"), join(site!.worktree, "../set-up"), project.at("../hooked")].filter(fs.existsSync),
    ).toEqual([]);
    expect([branch.agent.launch.trust, textIn(chat)]).toEqual([true, "two\n"]);
    expect(await rig.api.forks.unsaved(branch.id)).toMatchObject({ edited: [], ignored: [], commits: [] });
  });

  test("has the files from before a prompt that the fork inherited, or those of now", async () => {
    const rig = await inRepository();
    rig.machine.untrusted.add(rig.project.root);
    const whole = await fork(rig, await twoTurns(rig), { worktree: true });
    expect([textIn(whole), whole.agent.launch.trust]).toEqual(["two\n", false]);
    const beforeItem = (await whole.items()).findLast(({ kind }) => kind === "user")?.id;
    const earlier = await fork(rig, whole, { beforeItem, worktree: true });
    expect([await promptsOf(earlier), textIn(earlier)]).toEqual([[ONE], "one\n"]);
  });

  test("is removed only with the work that the user saw", async () => {
    const rig = await inRepository();
    const chat = await twoTurns(rig);
    const clean = await fork(rig, chat, { before: "1", worktree: true });
    const branch = await fork(rig, chat, { worktree: true });
    expect(await printed(rig, ["worktrees"])).toMatch(/fork\/write-a-txt-one .*\n.*fork\/write-a-txt-one-/);
    await printed(rig, ["worktrees", "remove", clean.id.slice(0, 8)]);
    expect(clean.session).toMatchObject({ state: "saved", missing: "folder" });

    expect(await refusal(rig, 1, ["worktrees", "remove", branch.id])).toMatch(/a\.txt.*--discard/s);
    const { fingerprint: seen } = await rig.api.forks.unsaved(branch.id);
    await branch.say("#write:more.log=work");
    await expect(rig.api.forks.removeWorktree(branch.id, { discard: true, seen })).rejects.toThrow("since you looked");
    expect(branch.session.state).toBe("idle");
    await printed(rig, ["worktrees", "remove", branch.id, "--discard"]);
    expect([rig.project.git("branch"), await rig.api.forks.worktrees()]).toEqual(["* main\n", []]);
    expect(await promptsOf(branch)).toHaveLength(3);
  });

  test("that a killed daemon had half made is taken away by the next", async () => {
    const rig = await inRepository();
    const chat = await twoTurns(rig);
    const before = await traces(rig);
    const { worktrees } = rig.work.forks;
    const files = {
      root: rig.project.root,
      head: rig.project.git("rev-parse", "HEAD").trim(),
      writeInto: async () => [],
    };
    await worktrees.make(rig.core.records.get(chat.id), "Half", async () => files);
    await rig.crash();
    await rig.until("the branch to go", () => rig.project.git("branch") === "* main\n");
    expect(await traces(rig)).toEqual(before);
  });
});
