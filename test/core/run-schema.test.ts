import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat, Rig } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const schema = { type: "array", items: { type: "integer" } };

function answerAgainWith(rig: Rig, steps: string): void {
  rig.machine.model.script = (prompt) => (prompt.startsWith("Your answer") ? steps : prompt);
}

test("a wrong answer gets one more try from the same process, before any other run", async () => {
  const rig = await Rig.create();
  answerAgainWith(rig, "#tools:1 #say:[2]");
  const run = rig.run("#tools:1 #hold #say:[0.5]", { schema, name: "job" });
  const chat = new Chat(rig, (await rig.until("its session", () => rig.core.lifecycle.all()[0])).record.id);
  await chat.held();
  const other = rig.run("other", { name: "job" });
  chat.agent.goOn();
  const [end] = await rig.settle(Promise.all([run, other]));
  expect(end).toMatchObject({ type: "result", data: [2], toolCalls: [{}, {}] });
  expect(rig.prompts).toEqual([expect.any(String), expect.stringContaining("data/0 must be integer"), "other"]);
  const [first, second] = rig.machine.model.turns;
  expect(second?.agent).toBe(first?.agent);
  expect(rig.core.lifecycle.all()).toEqual([]);
});

test("a failed turn is not tried again, and the time limit covers both tries", async () => {
  const rig = await Rig.create();
  expect(await rig.settle(rig.run("#fail", { schema }))).toMatchObject({ code: "api_error" });
  expect([rig.prompts.length, rig.core.lifecycle.all()]).toEqual([1, []]);
  answerAgainWith(rig, "#run");
  const run = rig.run("#say:no", { schema, timeoutSeconds: 5 });
  await rig.until("the second try", () => rig.prompts.length === 3);
  await rig.clock.pass(6000);
  expect(await rig.settle(run)).toMatchObject({ code: "timeout", text: "no" });
});

test("a second try that ended while no daemon ran is not sent again", async () => {
  const rig = await Rig.create();
  answerAgainWith(rig, "#hold #say:[3]");
  void rig.run("#say:no", { id: "run", schema });
  await rig.until("the second try", () => rig.prompts.length === 2);
  const chat = new Chat(rig, rig.core.lifecycle.all()[0]!.record.id);
  await chat.held();
  const { agent } = chat;
  await rig.crash(() => (agent.goOn(), rig.clock.pass(100)));
  const end = await rig.settle(rig.run("#say:no", { id: "run", schema, rejoin: { sessionId: chat.id, seen: 0 } }));
  expect([end, rig.prompts.length, chat.session.state]).toMatchObject([{ data: [3] }, 2, "saved"]);
});

test("a daemon that stops between the tries leaves the second to the next one", async () => {
  const rig = await Rig.create();
  answerAgainWith(rig, "#say:[3]");
  const run = rig.work.runs.start({ id: "run", cwd: rig.project.root, prompt: "#say:no", schema });
  const seen: string[] = [];
  run.follow(({ type }) => {
    seen.push(type);
    if (type === "notice") rig.work.runs.release();
  });
  await rig.until("the first answer's refusal", () => seen.includes("notice"));
  await rig.clock.pass(100);
  const sessionId = rig.core.lifecycle.all()[0]!.record.id;
  await rig.crash();
  const end = await rig.settle(rig.run("#say:no", { id: "run", schema, rejoin: { sessionId, seen: 0 } }));
  expect([seen.at(-1), end, rig.prompts.length]).toMatchObject(["notice", { data: [3] }, 2]);
  expect(new Chat(rig, sessionId).session.title).toBe("#say:no");
});

test("the command reads a schema however it was saved, and refuses a bad one before any agent starts", async () => {
  const rig = await ServedRig.create();
  const run = (content: string | Buffer, prompt = "#say:[1]") => {
    writeFileSync(join(rig.project.root, "s.json"), content);
    return rig.cli(["run", "--schema", join(rig.project.root, "s.json"), prompt]);
  };
  const refused = (cause: string) => ({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
  expect(await rig.cli(["run", "--schema", "none.json", "hi"])).toEqual(refused("no such file"));
  expect(await run("{")).toEqual(refused("not JSON"));
  expect(await run("[]")).toEqual(refused("not a JSON object"));
  expect(await run('{"type":"text"}')).toEqual(refused("schema/type must be"));
  expect(rig.machine.agents.size).toBe(0);

  const marked = `\uFEFF${JSON.stringify(schema)}`;
  expect(await run(Buffer.from(marked, "utf16le"))).toEqual({ code: 0, stdout: "[\n  1\n]\n", stderr: "" });
  answerAgainWith(rig, "#say:sorry");
  expect(await run(marked, "#say:no")).toEqual({
    code: 3,
    stdout: "",
    stderr: expect.stringMatching(/sorry\n.*not JSON.*\[invalid_output]/),
  });
});
