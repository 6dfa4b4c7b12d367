import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ABLE } from "./support/adapters.ts";
import { Rig, type RigOptions } from "./support/rig.ts";

const inRepository = (config?: RigOptions["config"]): Promise<Rig> =>
  Rig.create({ files: { "a.txt": "one\n" }, config });

test("an agent with no terminal, no files and no facet is a worker, whose work is checked and landed", async () => {
  const rig = await inRepository();
  const chat = await rig.task("#write:b.txt=two", { checks: ["grep -q two b.txt"] });
  expect(await chat.reachTask("ready")).toMatchObject({
    checks: { passed: 1 },
    report: expect.stringContaining("echo: "),
  });
  await rig.settle(rig.work.tasks.land(chat.id, {}));
  expect([chat.task.state, readFileSync(rig.project.at("b.txt"), "utf8")]).toEqual(["landed", "two\n"]);
});

test.each([
  ["#fail", "The turn failed: The model is overloaded"],
  ["#refuse", "A hook refused the prompt: No secrets in prompts"],
])("a worker's %s fails the task with the reason, and a turn that completes later is checked", async (step, reason) => {
  const rig = await inRepository();
  const chat = await rig.task(step, { checks: ["true"] });
  expect(await chat.reachTask("failed")).toMatchObject({ reason, checks: { passed: 0 } });
  chat.agent.take("go on");
  expect(await chat.reachTask("ready")).toMatchObject({ checks: { passed: 1 }, report: "echo: go on" });
});

test("a turn that ends while no daemon runs is judged once by the next", async () => {
  const rig = await inRepository();
  const log = rig.project.at("../checks.log");
  const chat = await rig.task("#hold", { checks: [`echo ran >> ${log}`] });
  await rig.until("the turn", () => chat.session.step === "Writing");
  const { agent } = chat;
  await rig.crash(() => (agent.goOn(), rig.clock.pass(100)));
  await chat.reachTask("ready");
  await rig.crash();
  await rig.clock.pass(60_000);
  expect([chat.task.state, readFileSync(log, "utf8")]).toEqual(["ready", "ran\n"]);
});

test("a worker that retries a model call is shown as retrying, and never as silent", async () => {
  const rig = await inRepository();
  const chat = await rig.task("#retry #hold");
  await rig.until("the retries", () => chat.session.trouble);
  await rig.clock.pass(3600_000);
  expect(chat.task).toMatchObject({
    state: "working",
    alarm: undefined,
    step: { text: "Retrying: the rate limit was reached" },
  });
});

test("a full disk at any write only delays a task", async () => {
  const rig = await inRepository();
  for (let writes = 0, wasFull = true; wasFull; writes++) {
    const chat = await rig.task(`#hold ${writes}`, { checks: ["true"] });
    await rig.until("the turn", () => chat.session.step === "Writing");
    const { db, changes } = rig.daemon;
    const told = changes.length;
    db.room = writes;
    chat.agent.goOn();
    await rig.until("a full disk, or the end", () => db.refused > 0 || chat.task.state === "ready");
    wasFull = db.refused > 0;
    Object.assign(db, { room: Infinity, refused: 0 });
    await rig.clock.pass(2000);
    expect(await chat.reachTask("ready")).toMatchObject({ checks: { passed: 1 } });
    expect(changes.slice(told).filter((change) => change.type === "task" && change.task.state === "failed")).toEqual(
      [],
    );
  }
  const shown = rig.work.tasks.list().map(({ state }) => state);
  await rig.crash();
  expect(rig.work.tasks.list().map(({ state }) => state)).toEqual(shown);
  expect(shown.length).toBeGreaterThan(5);
  // It runs one whole task for each write, in a real repository.
}, 180_000);

test("a trim in the middle of a landing does not let the worker go on", async () => {
  const rig = await inRepository();
  const [waiting, gate] = [rig.project.at("../waiting"), rig.project.at("../gate")];
  rig.project.write(
    { ".git/hooks/pre-commit": `#!/bin/sh\ntouch ${waiting}\nuntil [ -e ${gate} ]; do sleep 0.02; done\n` },
    0o755,
  );
  const chat = await rig.task("#tools:2 #write:b.txt=two", { adapter: ABLE });
  await chat.reachTask("ready");
  const landing = rig.work.tasks.land(chat.id, {});
  await rig.until("the commit", () => existsSync(waiting));
  await chat.send("#write:b.txt=late");
  expect(await rig.settle(rig.work.trims.trim(chat.id, { all: true }, false))).toMatchObject({ state: "done" });
  await rig.clock.pass(10_000);
  expect([rig.prompts.length, chat.queue[0]?.reason]).toEqual([1, "Waiting for the task to land"]);

  writeFileSync(gate, "");
  await rig.settle(landing);
  expect(await chat.outcomeOf("#write:b.txt=late")).toMatchObject({ outcome: "completed" });
  expect(readFileSync(rig.project.at("b.txt"), "utf8")).toBe("two\n");
});

test("a lead that has no terminal is woken by its task's news, and is not judged before that", async () => {
  const rig = await inRepository();
  const lead = await rig.task("#hold lead");
  await rig.until("the lead's turn", () => lead.session.step === "Writing");
  const child = await rig.task("#hold child", {}, lead.id);
  lead.agent.goOn();
  await rig.until("the child's turn", () => child.session.step === "Writing");
  await rig.clock.pass(10_000);
  expect(lead.task).toMatchObject({ state: "working", step: { text: "Waiting for the agents that it started" } });
  rig.model.script = () => "";
  child.agent.goOn();
  expect((await lead.reachTask("ready")).report).toContain(child.id.slice(0, 8));
});

test("a child's mode is one that its own agent has, and never above its parent's", async () => {
  const rig = await Rig.create();
  const modeUnder = async (permissionMode: string, child: object): Promise<unknown> => {
    const parent = await rig.start({ adapter: ABLE, permissionMode });
    return (await rig.start(child, parent.id)).session.permissionMode;
  };
  expect(await modeUnder("careful", { adapter: ABLE })).toBe("ask");
  expect(await modeUnder("edit", { adapter: ABLE })).toBe("edit");
  expect(await modeUnder("edit", {})).toBeNull();
  await expect(modeUnder("careful", { adapter: ABLE, permissionMode: "edit" })).rejects.toThrow("Use one of: ask.");
});

test("a `!` command does not make a failed task ready", async () => {
  const rig = await inRepository();
  const chat = await rig.task("#fail", { checks: ["true"] });
  await chat.reachTask("failed");
  await rig.clock.pass(100);
  chat.agent.runShell();
  await rig.clock.pass(10_000);
  expect(chat.task.state).toBe("failed");
});

test("a turn is judged although a /clear that was queued has taken it away", async () => {
  const rig = await inRepository();
  const chat = await rig.task("#hold #write:b.txt=two", { checks: ["test -f b.txt"] });
  await chat.held();
  await chat.send("/clear");
  chat.agent.goOn();
  await rig.until("the command to go", () => rig.core.outbox.get(chat.id, "/clear").state === "delivered");
  chat.agent.clear();
  expect(await chat.reachTask("ready")).toMatchObject({ checks: { passed: 1 } });
});
