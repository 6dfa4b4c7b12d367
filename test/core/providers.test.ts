// A conversation never goes to another provider or account unasked.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CodeTapError } from "../../src/protocol/errors.ts";
import type { Session } from "../../src/protocol/session.ts";
import type { TaskDetail } from "../../src/protocol/task.ts";
import { json, refusal } from "../support/commands.ts";
import { ABLE } from "./support/adapters.ts";
import { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const KEY = "company-key-5c1e";
const env = { ABLE_KEY: KEY };

test("a key that is gone is not stored, and a request asks first", async () => {
  const rig = await ServedRig.create();
  const { api } = rig;
  const chat = new Chat(rig, (await json<Session>(rig, ["new", "--adapter", ABLE], { env })).sessionId);
  await chat.say("one");
  await api.close(chat.id);
  await chat.say("with the key in memory");
  expect(chat.agent.launch.env).toMatchObject(env);
  await api.close(chat.id);
  await rig.crash();
  const files = readdirSync(rig.paths.root, { recursive: true, encoding: "utf8" })
    .map((name) => join(rig.paths.root, name))
    .filter((path) => statSync(path).isFile());
  expect(files.filter((path) => readFileSync(path).includes(KEY))).toEqual([]);

  expect(await chat.send("two")).toMatchObject({ state: "queued", reason: expect.stringContaining("request") });
  await rig.crash();
  const request = await chat.request();
  expect(request.text).toContain("ABLE_KEY");
  expect(JSON.stringify(request)).not.toContain(KEY);
  expect(await refusal(rig, 1, ["run", "--resume", chat.id, "never"])).toContain("another provider or account");
  await api.answer(request.id, { option: "keep" });
  await rig.until("the message to be kept back", () => chat.queue[0]?.reason?.includes("waits for you"));
  expect([chat.session.state, rig.prompts.length]).toEqual(["saved", 2]);

  await api.sendNow(chat.id, "two");
  expect((await chat.request()).title).toContain("another provider");
  await chat.answer("switch");
  await rig.until("the reply", () => chat.session.lastTurn?.summary === "echo: two");
  await api.close(chat.id);
  expect(await chat.say("asked only once")).toMatchObject({ outcome: "completed" });
});

test("a launch that fails after the user has agreed to another provider leaves its message to be sent again", async () => {
  const rig = await ServedRig.create();
  const chat = new Chat(rig, (await json<Session>(rig, ["new", "--adapter", ABLE], { env })).sessionId);
  await chat.say("one");
  await rig.api.close(chat.id);
  await rig.crash();
  await chat.send("two");
  vi.spyOn(rig.core.lifecycle, "launch").mockRejectedValueOnce(new CodeTapError("agent_failed", "It cannot start."));
  await expect(chat.answer("switch")).rejects.toThrow("It cannot start.");
  expect(chat.queue).toMatchObject([{ held: true, reason: "It cannot start." }]);
  await rig.api.release(chat.id);
  expect(await chat.outcomeOf("two")).toMatchObject({ outcome: "completed" });
});

test("a task's retry asks before its worker goes on without its key", async () => {
  const rig = await ServedRig.create({ files: { "a.txt": "" } });
  const { api } = rig;
  const job = new Chat(rig, (await json<TaskDetail>(rig, ["task", "new", "--adapter", ABLE, "#hold"], { env })).taskId);
  await job.held();
  await api.tasks.stop(job.id);
  await rig.crash();

  await api.tasks.retry(job.id);
  expect((await job.request()).text).toContain("ABLE_KEY");
  await job.answer("keep");
  expect((await job.reachTask("stopped")).reason).toContain("another provider");
  expect(rig.prompts).toHaveLength(1);

  rig.model.script = () => "";
  await api.tasks.retry(job.id);
  expect((await job.request()).text).toContain("ABLE_KEY");
  await job.answer("switch");
  await job.reachTask("ready");
});
