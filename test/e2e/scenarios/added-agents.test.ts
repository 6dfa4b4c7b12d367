// Agents that the user adds by their command, and all that can be wrong with such a command.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import type { AdapterInfo } from "../../../src/protocol/machine.ts";
import type { StartBody } from "../../../src/protocol/session.ts";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { closeAll, json, printed, refusal } from "../../support/commands.ts";
import { libraryOf } from "../../support/library.ts";
import { sharedPhones } from "../../support/phones.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { Job } from "../../support/tasks.ts";
import { waitFor } from "../../support/world.ts";

const TOY = ["node", join(REPOSITORY, "test", "support", "acp-agent.mjs")];
const CAUTION = "may run commands and change files unasked";

const world = sharedWorld({ agents: IS_FULL ? ["claude"] : [], config: { adapters: { toy: { acp: TOY } } } });
let cwd: string;

async function launch(adapter = "toy", body: Partial<StartBody> = {}): Promise<Chat> {
  return new Chat(world(), (await world().api.start({ cwd, adapter, ...body })).sessionId, cwd);
}

async function reply(chat: Chat, text: string): Promise<string | undefined> {
  const { id } = await chat.send(text);
  const { lastTurn } = await chat.sessionWhere(
    "the turn",
    (now) => now.lastTurn?.messageId === id && now.lastTurn.endedAt,
  );
  return lastTurn?.summary;
}

async function shown(chat: Chat): Promise<string[]> {
  return (await chat.items()).map((item) =>
    item.kind === "tool" ? `${item.summary} ${item.status}` : item.text.trim(),
  );
}

beforeAll(async () => void (cwd = await world().project()));
afterEach(() => closeAll(world()));

test("an agent is added, labelled, used at once and removed, and its sessions can still be read and found", async () => {
  world().sandbox.writeFile(join(cwd, "my agent"), `#!/bin/sh\nexec ${TOY.join(" ")} "$@"\n`, 0o755);
  const command = [join(cwd, "my agent"), "--json"];
  const added = await json<AdapterInfo>(world(), ["agents", "add", "mine", "--", "./my agent", "--json"], { cwd });
  expect(added).toMatchObject({ id: "mine", available: true, command, caution: expect.stringContaining(CAUTION) });
  const config = (): unknown => JSON.parse(readFileSync(world().paths.config, "utf8"));
  expect(config()).toEqual({ adapters: { toy: { acp: TOY }, mine: { acp: command } } });
  expect(await printed(world(), ["agents"])).toMatch(/mine +found, may act without asking/);

  const { stdout, stderr } = await world().cli(["new", "--adapter", "mine", "--detach", "zebra"], { cwd });
  expect(stderr).toContain(CAUTION);
  const chat = new Chat(world(), stdout.trim(), cwd);
  await chat.replied("did zebra");
  await chat.close();
  await waitFor("the search", async () => (await world().api.sessions({ q: "did zebra" })).sessions[0]?.hit);

  await printed(world(), ["agents", "remove", "mine"]);
  expect(config()).toEqual({ adapters: { toy: { acp: TOY } } });
  expect(await shown(chat)).toEqual(["zebra", "did zebra"]);
  await expect(world().api.resume({ sessionId: chat.id })).rejects.toThrow("codetap agents add mine");
  await (await libraryOf(world())).codetap.agents.add("mine", TOY);
  await reply(chat, "again");
  expect(await shown(chat)).toEqual(["zebra", "did zebra", "again", "did again"]);
});

test("a name that is taken or odd, and a program that is missing, are refused with the fix", async () => {
  const { api } = world();
  await expect(api.addAdapter({ id: "gone", command: ["no-such-agent"] })).rejects.toThrow(
    "not a program on your PATH",
  );
  for (const id of ["toy", "qwen"]) await expect(api.addAdapter({ id, command: TOY })).rejects.toThrow("another name");
  for (const id of ["auto", "../up", "Big"])
    await expect(api.addAdapter({ id, command: TOY })).rejects.toMatchObject({ code: "bad_request" });
  await expect(api.removeAdapter("claude")).rejects.toThrow("built in");
  expect(await refusal(world(), 2, ["agents", "add", "goose", "goose", "acp"])).toContain("two dashes");
  const fromAgent = { env: { QWEN_CODE: "1" } };
  expect(await refusal(world(), 1, ["agents", "add", "own", "--", "sh"], fromAgent)).toContain("An agent cannot");
});

test("a machine without the optional agents hears nothing of them, unless it asks", async () => {
  const unknown = await launch("nobody").catch(String);
  const said = JSON.stringify([await world().api.adapters(), unknown, await world().cli(["doctor"])]);
  expect(said).toContain("Gemini CLI");
  expect(said).not.toMatch(/copilot|qwen/i);
  await expect(launch("copilot")).rejects.toThrow("npm install -g @github/copilot");
});

test("a command that cannot serve ends with the cause, keeps its prompt, and costs another session nothing", async () => {
  const other = await launch("toy", { prompt: "wait bystander" });
  const faults: [string[], RegExp][] = [
    [
      ["sh", "-c", "echo 'Usage: thing FILE'; echo 'unknown flag' >&2; exit 2"],
      /not speak ACP.*status 2[^]*Usage.*\nunknown flag/,
    ],
    [["cat"], /does not speak ACP.*Method not found/],
    [[...TOY, "future"], /version 7 of ACP/],
    [[...TOY, "signed-out"], /is not signed in.*Run `toy login`/],
  ];
  for (const [index, [command, cause]] of faults.entries()) {
    await world().api.addAdapter({ id: `bad-${index}`, command });
    const chat = await launch(`bad-${index}`, { prompt: "kept" });
    expect((await chat.until("saved")).exit).toEqual({ code: null, reason: expect.stringMatching(cause) });
    await chat.message({ id: "first" }, "queued", "waits for you");
    await world().api.removeAdapter(`bad-${index}`);
  }
  world().sandbox.writeFile(join(cwd, "bystander"), "");
  await other.replied("so far did wait bystander");
});

test("noise on its output is named once, and costs nothing", async () => {
  await world().api.addAdapter({ id: "noisy", command: [...TOY, "noisy"] });
  const chat = await launch("noisy");
  expect([await reply(chat, "one"), await reply(chat, "two")]).toEqual(["did one", "did two"]);
  expect(await chat.texts("notice")).toEqual([expect.stringMatching(/no part of ACP.*Welcome!/)]);
});

test.each(["up", "down"])(
  "an agent that dies mid-turn while the daemon is %s fails the turn, and keeps its words",
  async (daemon) => {
    const chat = await launch("toy", { prompt: `die ${daemon}` });
    const { pid } = await chat.sessionWhere("the stream", ({ step }) => step === "Writing");
    if (daemon === "down") await world().killDaemon();
    world().sandbox.writeFile(join(cwd, daemon), "");
    await waitFor("the relay to end", () => !isAlive(pid!));
    if (daemon === "down") await world().startDaemon();
    expect(await chat.until("saved")).toMatchObject({
      exit: { reason: "It exited with status 3.\nout of memory" },
      lastTurn: { outcome: "failed", cause: "agent_ended", summary: "so far" },
    });
    await reply(chat, "back");
    expect(await shown(chat)).toEqual([`die ${daemon}`, "so far", "back", "did back"]);
  },
);

test("after kill -9 an approval is the same request, a turn that ended unheard is there, and nothing is doubled", async () => {
  const [asking, working] = await Promise.all([launch(), launch()]);
  await reply(asking, "first");
  await Promise.all([asking.send("touch made"), working.send("wait unheard")]);
  const request = await asking.request("approval");
  expect(request).toMatchObject({ tool: { input: "touch made" }, options: [{ id: "allow" }, { id: "deny" }] });
  await working.sessionWhere("the stream", ({ step }) => step === "Writing");
  await world().killDaemon();
  world().sandbox.writeFile(join(cwd, "unheard"), "");
  await world().startDaemon();
  expect(await asking.request("approval")).toEqual(request);
  await world().api.answer(request.id, { option: "allow" });
  await Promise.all([asking.replied("did touch made"), working.replied("did wait unheard")]);
  await world().killDaemon();
  await world().startDaemon();

  expect(readFileSync(join(cwd, "made"), "utf8")).toBe("y");
  expect(await shown(asking)).toEqual(["first", "did first", "touch made", "touch made done", "did touch made"]);
  expect(await shown(working)).toEqual(["wait unheard", "so far did wait unheard"]);
  const { conversationId } = await asking.session();
  const journal = readFileSync(
    join(world().paths.journal, "toy", `${encodeURIComponent(conversationId!)}.jsonl`),
    "utf8",
  );
  const lines = journal.split("\n");
  expect(lines).toEqual([...new Set(lines)]);
  expect((await world().api.turns(asking.id)).turns).toMatchObject([
    { outcome: "completed" },
    { outcome: "completed" },
  ]);
});

test("its own modes never pass for ours, hold through a resume, and `yolo` allows what it asks", async () => {
  const { api } = world();
  await expect(launch("toy", { permissionMode: "plan" })).rejects.toThrow("does not know what its modes allow");
  const wrong = await launch("toy", { permissionMode: "wild", prompt: "never" });
  expect((await wrong.until("saved")).exit?.reason).toContain("Choose one of: careful, its-plan, its-yolo");

  const env = { ...world().env, NODE_OPTIONS: "--no-warnings" };
  const chat = await launch("toy", { permissionMode: "its-plan", model: "very_large", env });
  expect(await reply(chat, "settings")).toBe("plan, very large, --no-warnings");
  expect((await api.choices(chat.id)).modes).toEqual(["careful", "its-plan", "its-yolo", "yolo"]);
  await chat.close();
  expect(await reply(chat, "settings")).toMatch(/^plan, very large/);
  expect(await api.configure(chat.id, { permissionMode: "yolo" })).toMatchObject({ permissionMode: "yolo" });
  expect(await reply(chat, "touch unasked")).toBe("did touch unasked");
  await api.configure(chat.id, { permissionMode: "careful" });
  await chat.send("touch stopped");
  await chat.request("approval");
  await api.interrupt(chat.id);
  expect((await chat.until("idle")).lastTurn).toMatchObject({ outcome: "interrupted" });
  expect([await chat.tool("stopped"), chat.has("stopped")]).toMatchObject([{ status: "cancelled" }, false]);
});

test("a grant covers that command in that mode, outlasts the daemon, and is never the agent's own `always`", async () => {
  const { api } = world();
  const chat = await launch("toy", { permissionMode: "yolo" });
  await chat.until("idle");
  await api.configure(chat.id, { permissionMode: "careful" });
  await chat.send("make granted");
  const { id, options } = await chat.request("approval");
  expect(options[1]).toMatchObject({ id: "allow-session", covers: "this same command" });
  await api.answer(id, { option: "allow-session" });
  await reply(chat, "between");
  await world().killDaemon();
  await world().startDaemon();
  expect(await reply(chat, "make granted")).toBe("did make granted");
  expect(readFileSync(join(cwd, "granted"), "utf8")).toBe("y");

  await chat.send("make granted too");
  await api.answer((await chat.request("approval", "granted too")).id, { option: "deny" });
  await api.configure(chat.id, { permissionMode: "its-plan" });
  await chat.send("make granted");
  await chat.request("approval", '"make granted"');
});

test("a form is a question, a cut reply is no success, and words between turns are kept", async () => {
  const chat = await launch("toy", { prompt: "form" });
  const { id } = await chat.request("question", "Fill in");
  const submit = (size: string): Promise<unknown> =>
    world().api.answer(id, { option: "submit", answers: [{ choices: [], text: size }, { choices: ["No"] }] });
  await expect(submit("big")).rejects.toThrow("takes a number");
  await submit("12");
  await chat.replied('"content":{"size":12,"sure":false}');

  await reply(chat, "later go");
  world().sandbox.writeFile(join(cwd, "go"), "");
  await chat.item("the notice", (item) => item.kind === "notice" && item.text === "unprompted");
  await reply(chat, "long");
  const { turns } = await world().api.turns(chat.id);
  expect(turns.map(({ outcome }) => outcome)).toEqual(["completed", "completed", "failed"]);
});

test("a run denies what would need approval, and an agent that cannot resume says so", async () => {
  await world().api.addAdapter({ id: "forgetful", command: [...TOY, "forgetful"] });
  const run = (prompt: string) => world().cli(["run", "--adapter", "forgetful", "--name", "n", prompt], { cwd });
  expect(await run("touch by-run")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Denied for lack of approval"),
  });
  expect(await run("more")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot go on with that conversation"),
  });
});

describe.runIf(IS_FULL)("beside other agents", () => {
  const phones = sharedPhones();

  test("it is a worker, and only a session with every right can move to it", async () => {
    const body = { adapter: "toy", unattended: true, brief: "touch work", checks: ["test -f work"] };
    expect(await (await Job.create(world(), body)).until("ready")).toMatchObject({ checks: { passed: 1 } });

    const chat = await Chat.start(world(), "claude", { permissionMode: "edit" });
    expect(await refusal(world(), 1, ["move", chat.id, "--adapter", "toy"])).toContain("never gives more rights");
  });

  test("New says that it may not ask, before it starts", async () => {
    const { page } = await phones.paired(world());
    await page.goto(`${world().url}/new`);
    const agents = page.getByRole("group", { name: "Agent" });
    await agents.getByRole("radio", { name: "Claude Code" }).check();
    expect(await page.getByText(CAUTION).count()).toBe(0);
    await agents.getByRole("radio", { name: "toy" }).check();
    await page.getByText(CAUTION).waitFor();
  });

  test("a command that never answers is given up, with what it printed", async () => {
    await world().api.addAdapter({ id: "mute", command: ["sh", "-c", "echo 'Type your name:'; exec sleep 600"] });
    const chat = await launch("mute");
    const exit = await waitFor("its end", async () => (await chat.session()).exit, { timeoutMs: 150_000 });
    expect(exit.reason).toMatch(/did not answer in 90 seconds[^]*Type your name/);
  });
});
