// Which account a session gets, and that it keeps it.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { passedOn } from "../../src/core/environment/passed-on.ts";
import { filesUnder } from "../../src/platform/files.ts";
import type { Account } from "../../src/protocol/account.ts";
import type { Review } from "../../src/protocol/review.ts";
import type { RunResult } from "../../src/protocol/run.ts";
import type { Session } from "../../src/protocol/session.ts";
import type { TaskDetail } from "../../src/protocol/task.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { ABLE, BARE } from "./support/adapters.ts";
import { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const KEY = "work-key-7d2f";
const SHELL = { ABLE_KEY: "the-shells-key", ABLE_BASE_URL: "https://gateway.test", ABLE_TOKEN: "token", OTHER: "kept" };

/** With the account `work`, which is a key, and `own`, which is a sign-in. */
async function rigWithAccounts(): Promise<ServedRig> {
  const rig = await ServedRig.create({ files: { "a.txt": "" } });
  await printed(rig, ["accounts", "add", "work", "--adapter", ABLE, "--env", "ABLE_KEY"], { env: { ABLE_KEY: KEY } });
  await rig.api.accounts.add({ name: "own", adapter: ABLE });
  return rig;
}

async function newChat(rig: ServedRig, args: string[], env = {}): Promise<Chat> {
  return new Chat(rig, (await json<Session>(rig, ["new", ...args], { env })).sessionId);
}

function configure(rig: ServedRig, config: object): void {
  fs.writeFileSync(rig.paths.config, JSON.stringify(config));
}

function expectOnWork(rig: ServedRig, chat: Chat): void {
  expect(chat.session.account).toBe("work");
  expect(chat.agent.launch.env).toMatchObject({ ABLE_KEY: KEY, ABLE_HOME: join(rig.paths.accounts, ABLE, "work") });
  expect(chat.agent.launch.env).not.toHaveProperty("ABLE_BASE_URL");
}

test("an account replaces the shell's provider, and its variables reach nothing else", async () => {
  const rig = await rigWithAccounts();
  const work = await newChat(rig, ["--account", "work"], SHELL);
  const own = await newChat(rig, ["--account", "own"], SHELL);
  const usual = await newChat(rig, ["--adapter", ABLE], SHELL);
  expectOnWork(rig, work);
  expect(Object.keys(own.agent.launch.env).filter((name) => name in SHELL)).toEqual(["OTHER"]);
  expect(usual.agent.launch.env).toMatchObject(SHELL);
  expect(usual.session).not.toHaveProperty("account");

  const shown = [await json(rig, ["accounts"]), await printed(rig, ["accounts"]), await printed(rig, ["-A"])];
  expect(shown[0]).toMatchObject([{ name: "work", variables: ["ABLE_KEY"], signedIn: true }, { name: "own" }]);
  expect(shown[2]).toContain(`${ABLE} (work)`);
  expect(JSON.stringify([shown, rig.daemon.changes])).not.toContain(KEY);
  const holders = filesUnder(rig.paths.root).filter((path) => fs.readFileSync(path).includes(KEY));
  expect(holders.map((path) => [path, fs.statSync(path).mode & 0o777])).toEqual([
    [join(rig.paths.accounts, "accounts.json"), 0o600],
  ]);
  // A command in that agent's shell may start the daemon.
  const handedOn = await passedOn(work.agent.launch.env, rig.core.agents.adapters);
  expect(Object.keys(handedOn).filter((name) => name.startsWith("ABLE_"))).toEqual([]);
});

test("a session keeps its account through a close, a crash, an idle close, a restart and a run", async () => {
  const rig = await rigWithAccounts();
  const chat = await newChat(rig, ["--account", "work"]);
  await chat.say("one");
  configure(rig, { projects: { [rig.project.root]: { accounts: { [ABLE]: "own" } } } });
  const relaunches = [
    () => rig.api.close(chat.id).then(() => printed(rig, ["--resume", chat.id, "--detach"], { env: SHELL })),
    () => rig.api.close(chat.id).then(() => rig.crash()),
    () => rig.settle(rig.core.sessions.closeIdle(chat.id)),
    () => rig.settle(rig.core.sessions.prepareRestart(rig.core.records.get(chat.id)).then((restart) => restart())),
  ];
  for (const [index, relaunch] of relaunches.entries()) {
    const { pid } = chat.agent;
    await relaunch();
    expect(await chat.say(`after ${index}`)).toMatchObject({ outcome: "completed" });
    expect(chat.agent.pid).not.toBe(pid);
    expectOnWork(rig, chat);
  }
  await printed(rig, ["run", "--account", "own", "newer"]);
  const run = await json<RunResult>(rig, ["run", "--continue", "--account", "work", "again"]);
  expect(run).toMatchObject({ sessionId: chat.id, account: "work" });
  expect(await refusal(rig, 2, ["run", "--resume", chat.id, "--account", "own", "never"])).toContain(
    "keeps the account",
  );
});

test("a project's default comes from the user's config, and counts at once for sessions, tasks and their retries", async () => {
  const rig = await rigWithAccounts();
  const { root } = rig.project;
  const projects = { [join(root, "..")]: { accounts: { [ABLE]: "own" } }, [root]: { accounts: { [ABLE]: "work" } } };
  configure(rig, { projects });
  expectOnWork(rig, await newChat(rig, ["--adapter", ABLE], SHELL));
  expect((await newChat(rig, ["--adapter", ABLE, "--account", "default"])).session.account).toBeUndefined();
  expect((await newChat(rig, ["--adapter", BARE])).session.account).toBeUndefined();
  const listed = await rig.api.accounts.list({ cwd: root });
  expect(listed.map(({ isProjectDefault }) => isProjectDefault)).toEqual([true, undefined]);

  const task = await json<TaskDetail>(rig, ["task", "new", "--adapter", ABLE, "#hold"], { env: SHELL });
  const job = new Chat(rig, task.taskId);
  expect(task.account).toBe("work");
  await job.held();
  expectOnWork(rig, await rig.start({ adapter: ABLE, cwd: task.worktree }));
  await rig.api.tasks.stop(job.id);
  configure(rig, {});
  await rig.crash();
  rig.model.script = () => "";
  await rig.api.tasks.retry(job.id);
  await job.reachTask("ready");
  expectOnWork(rig, job);
});

test("a child gets only an account that the user chose, and a review stays with its session's", async () => {
  const rig = await rigWithAccounts();
  const lead = await newChat(rig, ["--account", "work"]);
  await lead.say("one");
  const asLead = rig.apiWith(rig.tokenOf(lead));
  const body = { cwd: rig.project.root, adapter: ABLE };
  expectOnWork(rig, new Chat(rig, (await asLead.start(body)).sessionId));
  for (const account of ["own", "default", "unknown"]) {
    await expect(asLead.start({ ...body, account })).rejects.toThrow("only an account that the user chose");
    await expect(asLead.tasks.create({ ...body, account, brief: "Go" })).rejects.toThrow("the user chose");
  }
  const other = new Chat(rig, (await asLead.start({ ...body, adapter: BARE, env: lead.agent.launch.env })).sessionId);
  expect(JSON.stringify(other.agent.launch.env)).not.toContain(KEY);
  await expect(asLead.accounts.list()).rejects.toMatchObject({ code: "forbidden" });

  configure(rig, { projects: { [rig.project.root]: { accounts: { [ABLE]: "own" } } } });
  const child = new Chat(rig, (await asLead.start({ ...body, account: "own" })).sessionId);
  expect([child.session.account, child.agent.launch.env.ABLE_KEY]).toEqual(["own", undefined]);
  const review = (...args: string[]): Promise<Review> => json(rig, ["review", lead.id, "--reply", ...args]);
  expect(await review("--adapter", ABLE)).toMatchObject({ account: "work" });
  expect(await review("--account", "own")).toMatchObject({ adapter: ABLE, account: "own" });
});

test("a removed account keeps its folder, and its sessions wait for it to come back", async () => {
  const rig = await rigWithAccounts();
  const chat = await newChat(rig, ["--account", "work"]);
  await chat.say("one");
  const { home } = await json<Account>(rig, ["accounts", "remove", "work"]);
  expect(fs.existsSync(home)).toBe(true);
  expect(filesUnder(rig.paths.root).filter((path) => fs.readFileSync(path).includes(KEY))).toEqual([]);
  await rig.crash();
  expect(await chat.say("while it runs")).toMatchObject({ outcome: "completed" });
  await rig.api.close(chat.id);
  const fix = `was removed. To go on, add it again: \`codetap accounts add work --adapter ${ABLE}\``;
  await expect(chat.send("never")).rejects.toThrow(fix);
  expect(await refusal(rig, 1, ["--resume", chat.id, "--detach"], { env: SHELL })).toContain(fix);
  expect(await chat.heard("one")).toBe(1);

  await rig.api.accounts.add({ name: "work", adapter: ABLE, env: { ABLE_KEY: "another" } });
  await chat.send("two");
  expect((await chat.request()).text).toContain("ABLE_KEY");
  await chat.answer("switch");
  expect(await chat.outcomeOf("two")).toMatchObject({ outcome: "completed" });
});

test("each account has limits of its own, which go from view with it", async () => {
  const rig = await rigWithAccounts();
  const at = rig.clock.now();
  const figure = { at, windows: [{ minutes: 300, usedPercent: 90, resetsAt: at + 3600_000 }] };
  (await newChat(rig, ["--account", "work"])).agent.listener?.({ type: "limits", figure });
  const { limits } = rig.work;
  const ofAble = (await limits.list()).filter(({ adapter }) => adapter === ABLE);
  expect(ofAble.map(({ account, windows }) => `${account} ${windows.length}`)).toEqual([
    "default 0",
    "work 1",
    "own 0",
  ]);
  await rig.api.accounts.remove("work");
  expect(limits.known()).toEqual([]);
});

test("an account can be written in the config, also for a folder that the user has already", async () => {
  const rig = await ServedRig.create();
  const home = rig.project.home;
  configure(rig, { port: 1, accounts: { [ABLE]: { old: { env: { ABLE_HOME: home, ABLE_KEY: KEY } } } } });
  const named = await newChat(rig, ["--account", "old"]);
  expect(named.agent.launch.env).toMatchObject({ ABLE_HOME: home, ABLE_KEY: KEY });
  expect((await newChat(rig, ["--adapter", ABLE], { ABLE_HOME: home })).session.account).toBe("old");
  const usual = await newChat(rig, ["--adapter", ABLE, "--account", "default"], { ABLE_HOME: home });
  expect(usual.agent.launch.env).not.toHaveProperty("ABLE_HOME");
  await printed(rig, ["accounts", "remove", "old"]);
  expect(JSON.parse(fs.readFileSync(rig.paths.config, "utf8"))).toEqual({ port: 1 });
});

test("`codetap ls` shows a session's account beside its agent", async () => {
  const rig = await rigWithAccounts();
  await rig.start({ adapter: ABLE, account: "work" });
  expect(await printed(rig, ["ls"])).toContain(`${ABLE} (work)`);
});

test("bad input names its cause, and never a value", async () => {
  const rig = await rigWithAccounts();
  const cases: [line: string, status: 1 | 2, cause: string][] = [
    ["accounts add new", 2, "--adapter"],
    [`accounts add default --adapter ${ABLE}`, 2, "usual sign-in"],
    [`accounts add ../up --adapter ${ABLE}`, 2, "small letters"],
    [`accounts add work --adapter ${ABLE}`, 1, "already has"],
    [`accounts add new --adapter ${BARE}`, 1, "more than one account"],
    [`accounts add new --adapter ${ABLE} --env ABLE_KEY=${KEY}`, 2, "only a variable's name"],
    [`accounts add new --adapter ${ABLE} --env UNSET`, 2, "has no value"],
    [`accounts add new --adapter ${ABLE} --env HOME`, 2, "cannot set HOME"],
    ["accounts remove default", 2, "usual sign-in"],
    ["accounts remove constructor", 2, "no account"],
    ["accounts login work", 2, "needs a terminal"],
    [`new --adapter ${BARE} --account work`, 2, 'Bare has no account "work"'],
  ];
  for (const [line, status, cause] of cases) {
    const said = await refusal(rig, status, line.split(" "));
    expect([said.includes(cause), said.includes(KEY)], said).toEqual([true, false]);
  }
  configure(rig, { projects: { [rig.project.root]: { accounts: { [ABLE]: "gone" } } } });
  expect(await refusal(rig, 1, ["new", "--adapter", ABLE])).toContain('gives this folder the account "gone"');
  configure(rig, { projects: { shop: {} } });
  expect(await refusal(rig, 1, ["new", "--adapter", ABLE])).toContain("projects.shop: must start with /");
  expect(await rig.api.activeSessions()).toEqual([]);
});
