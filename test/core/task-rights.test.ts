// What must be refused or approved before a worker starts.
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Api } from "../../src/clients/api/api.ts";
import { listFolder, readText } from "../../src/platform/files.ts";
import type { TaskBody, TaskDetail } from "../../src/protocol/task.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { openStream, ownerToken } from "../support/wire.ts";
import { Project } from "../unit/changes/project.ts";
import { ABLE } from "./support/adapters.ts";
import { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const FORBIDDEN = { code: "forbidden" };
const OPTIONS = { files: { "a.txt": "" }, config: { defaultAdapter: ABLE, tasks: { limit: 1, fanOut: 2, depth: 2 } } };

test("a bad repository, a taken branch and a missing sign-in get a message, and leave nothing", async () => {
  const rig = await ServedRig.create({ config: OPTIONS.config });
  const { project } = rig;
  const refused = (args: string[] = [], env = {}) => refusal(rig, 1, ["task", "new", ...args, "Do it"], { env });
  expect(await refused()).toContain("not in a git repository");
  project.git("init");
  expect(await refused()).toContain("no commit yet");
  project.git("commit", "--allow-empty", "-m", "Start");
  expect(await refused(["--branch", "main"])).toContain('already a branch "main"');
  expect(await refused(["--spec", "9"])).toContain("spec");
  expect(await refused([], { ABLE_SIGNED_OUT: "1" })).toMatch(/not signed in.*able login/);
  expect(await refusal(rig, 2, ["task", "new"])).toContain("Say what to do");

  expect([await rig.api.tasks.list(), listFolder(join(rig.paths.root, "worktrees"))]).toEqual([[], []]);
  expect(project.git("branch")).toBe("* main\n");
});

test("a set-up command runs only once that very text is approved, and can be allowed for the project", async () => {
  const rig = await ServedRig.create(OPTIONS);
  const { api, project } = rig;
  const log = project.at("../set-up");
  const setUp = (word: string): string => {
    const setup = `echo ${word} >> ${log}\necho no network; exit 4`;
    project.write({ ".codetap.json": JSON.stringify({ setup }) });
    return setup;
  };
  const first = setUp("one");
  const job = await rig.task("Do it");
  const { id } = await job.request();
  expect((await openStream(rig, { token: ownerToken(rig) })).frames[0]).toMatchObject({
    sessions: [{ sessionId: job.id, project: { path: project.root } }],
    tasks: [{ taskId: job.id, state: "waiting" }],
  });
  expect(await printed(rig, ["inbox"])).toContain(first.replace("\n", "\n  "));
  await printed(rig, ["answer", id, "deny"]);
  expect(job.task).toMatchObject({ state: "stopped", reason: expect.stringContaining("denied") });
  await expect(api.answer(id, { option: "allow" })).rejects.toMatchObject({ code: "already_answered" });

  await api.tasks.retry(job.id);
  const other = await rig.task("Do that");
  const again = await job.request();
  const second = setUp("two");
  expect(readText(log)).toBeUndefined();
  await api.answer(again.id, { option: "allow-project" });
  expect(await job.reachTask("failed")).toMatchObject({ setUp: { result: { exitCode: 4, output: "no network\n" } } });
  await other.reachTask("failed");
  expect(readText(log)).toBe("one\none\n");

  await api.tasks.retry(job.id);
  expect((await job.request()).tool?.input).toBe(second);
  expect(await json(rig, ["task", "allowed", "--forget"])).toEqual([first]);
  expect(await api.tasks.allowed(project.root)).toEqual([]);
  await api.tasks.remove(job.id);
  expect([await api.requests(), await api.activeSessions()]).toEqual([[], []]);
});

test("an agent's variables make its checks need approval and keep its mode down; AI_AGENT proves nothing", async () => {
  const rig = await ServedRig.create(OPTIONS);
  rig.machine.untrusted.add(rig.project.root);
  const asked = async (env: Record<string, string>): Promise<string[]> => {
    const task = await json<TaskDetail>(rig, ["task", "new", "--check", "true", "Do it"], { env });
    return new Chat(rig, task.taskId).requests.map(({ title }) => title).toSorted();
  };
  expect(await asked({ AI_AGENT: ABLE })).toEqual(["Trust this repository?"]);
  const env = { IN_ABLE: "1" };
  expect(await asked(env)).toEqual(["Run this check command?", "Trust this repository?"]);
  const { id, sessionId } = (await rig.api.requests()).at(-1)!;
  const attempts = ["task new --unattended Go", "task new --trust Go", `answer ${id} allow`, `task land ${sessionId}`];
  for (const args of [...attempts, `task remove ${sessionId} --discard`])
    expect(await refusal(rig, 1, args.split(" "), { env })).toMatch(/An agent cannot|Only the user/);
});

test("a lead gives no more than it has, reaches only its own tasks, and is limited in depth and number", async () => {
  const rig = await ServedRig.create(OPTIONS);
  const [cwd, elsewhere] = [rig.project.root, Project.committed({ "a.txt": "" }).root];
  const apiOf = (chat: Chat): Api => rig.apiWith(rig.tokenOf(chat));
  const create = async (api: Api, body: Partial<TaskBody>): Promise<Chat> =>
    new Chat(rig, (await api.tasks.create({ cwd, brief: "Do it", ...body })).taskId);
  rig.machine.untrusted.add(elsewhere);
  const asLead = apiOf(await rig.start({ adapter: ABLE, permissionMode: "edit" }));
  for (const more of [{ unattended: true }, { trust: true }, { agentArgs: ["-x"] }, { cwd: elsewhere }])
    await expect(create(asLead, more)).rejects.toMatchObject(FORBIDDEN);

  const users = await create(rig.api, { cwd: elsewhere });
  const unapproved = await create(asLead, { checks: ["true"] });
  const middle = await create(asLead, { title: "Middle", brief: "#hold" });
  await expect(create(asLead, { brief: "A third" })).rejects.toThrow("tasks.fanOut");
  await expect(asLead.start({ cwd })).rejects.toThrow("tasks.fanOut");
  const { id } = await unapproved.request();
  const attempts = [
    () => asLead.answer(id, { option: "allow" }),
    () => asLead.tasks.land(middle.id),
    () => asLead.tasks.remove(middle.id, { discard: true }),
    () => asLead.tasks.get(users.id),
    () => asLead.tasks.stop(users.id),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(FORBIDDEN);
  expect((await asLead.tasks.list()).map(({ taskId }) => taskId)).toEqual([middle.id, unapproved.id]);

  // With room for one task, the worker that leads must give up its place while it waits.
  await middle.held();
  const last = await create(apiOf(middle), { cwd: middle.task.worktree, title: "Last", brief: "#hold" });
  expect(last.task).toMatchObject({ state: "queued", base: middle.task.branch });
  middle.agent.goOn();
  await last.held();
  expect(middle.task).toMatchObject({ state: "working", step: { text: "Waiting for the agents that it started" } });
  await expect(create(apiOf(last), { brief: "Deeper" })).rejects.toThrow("tasks.depth");
  await expect(rig.api.tasks.remove(middle.id)).rejects.toThrow("lands on this one's branch");
  rig.model.script = () => "";
  last.agent.goOn();
  await middle.reachTask("ready");
  expect(await middle.heard(`${last.id} ("Last") is ready`)).toBe(1);
});
