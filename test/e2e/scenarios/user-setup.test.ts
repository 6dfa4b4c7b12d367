// CodeTap beside what users have set up themselves.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { FACTS } from "../../support/facts.ts";
import { testWorld } from "../../support/test-world.ts";
import { MATRIX, waitFor, type World } from "../../support/world.ts";

const SERVER = { command: "node", args: [resolve("test/support/echo-mcp.mjs")] };
const ECHO = { claude: "mcp__demo__echo", codex: "mcp__demo__echo", gemini: "mcp_demo_echo" };

function addSettings(world: World, path: string, settings: object): void {
  const file = join(world.home, path);
  world.sandbox.writeFile(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...settings }));
}

test.each(MATRIX)("$displayName: an MCP call's approval has its whole arguments", async ({ id }) => {
  const world = await testWorld({ agents: [id] });
  addSettings(world, ".claude.json", { mcpServers: { demo: SERVER } });
  addSettings(world, ".gemini/settings.json", { mcpServers: { demo: SERVER } });
  const agentArgs = {
    claude: [],
    gemini: [],
    codex: ["-c", `mcp_servers.demo={command="node",args=${JSON.stringify(SERVER.args)}}`],
  }[id];
  const chat = await Chat.start(world, id, { agentArgs });
  await waitFor("the server's tool to be offered", async () => {
    await chat.say(`warm ${world.model.requests.length}`);
    return FACTS[id].hidesMcpTools || JSON.stringify(world.model.requests.at(-1)?.body).includes(ECHO[id]);
  });

  const text = Array.from({ length: 200 }, (_, word) => `w${word}`).join(" ");
  await chat.send(`call:${ECHO[id]} ${JSON.stringify({ text })}`);
  const { id: requestId, tool } = await chat.request("approval");
  expect([tool?.category, JSON.parse(tool?.input ?? "")]).toEqual(["mcp", { text }]);
  await world.api.answer(requestId, { option: "allow" });
  await chat.item(
    "its result",
    (item) => item.kind === "tool" && item.output?.includes(`echoed ${text.length} characters`),
  );
});

test("our Gemini extension is announced once, keeps the user's own, and is off in a bare Gemini", async () => {
  const world = await testWorld({ agents: ["gemini"] });
  const extensions = join(world.home, ".gemini/extensions");
  for (const name of ["mine", "unwanted"]) {
    world.sandbox.writeFile(
      join(extensions, name, "gemini-extension.json"),
      JSON.stringify({ name, version: "1.0.0" }),
    );
    world.sandbox.writeFile(join(extensions, name, "GEMINI.md"), `Context of ${name}.`);
  }
  world.sandbox.writeFile(join(extensions, "extension-enablement.json"), '{"unwanted": {"overrides": ["!/*"]}}');
  const cwd = await world.project();
  const started = await world.api.start({ cwd });
  expect(started.announcement).toContain(join(extensions, "codetap"));
  const chat = new Chat(world, started.sessionId, cwd);
  await chat.say("hello");
  expect(JSON.stringify(world.model.requests.at(-1)?.body).match(/Context of \w+/g)).toEqual(["Context of mine"]);
  await chat.close();
  expect((await world.api.resume({ sessionId: chat.id })).announcement).toBeUndefined();
  await chat.close();

  const tell = join(world.home, "tell.sh");
  world.sandbox.writeFile(tell, 'touch "$HOME/hook-ran"\n');
  await world.sandbox.output(["gemini", "-p", "say:bare"], { cwd, env: { CODETAP_HOOK: tell } });
  expect([chat.modelSaw("say:bare"), existsSync(join(world.home, "hook-ran"))]).toEqual([["say:bare"], false]);
});

test("Claude Code with its hooks turned off still takes messages, and its approval is answered from the screen", async () => {
  const world = await testWorld({ agents: ["claude"] });
  addSettings(world, ".claude/settings.json", { disableAllHooks: true });
  const chat = await Chat.start(world, "claude");
  await chat.message(await chat.send("run:touch unhooked"), "delivered");
  const request = await chat.request("dialog", "touch unhooked");
  await world.api.answer(request.id, { option: request.options.find(({ label }) => label === "Yes")!.id });
  await chat.replied("done");
  expect(chat.has("unhooked")).toBe(true);
});

test.runIf(IS_FULL)("Gemini CLI with a still title and no footer is followed all the same", async () => {
  const world = await testWorld({ agents: ["gemini"] });
  addSettings(world, ".gemini/settings.json", {
    ui: { dynamicWindowTitle: false, hideFooter: true, hideBanner: true, hideTips: true },
  });
  const chat = await Chat.start(world, "gemini");
  await chat.hold("still");
  expect(await chat.send("run:touch plain")).toMatchObject({ state: "queued" });
  world.model.release("still");
  await world.api.answer((await chat.request("approval", "touch plain")).id, { option: "allow" });
  await chat.replied("done");
  expect(await chat.texts("user")).toEqual(["hold:still", "run:touch plain"]);
});

test("Codex's turn outlives its UI, which is opened again", async () => {
  const world = await testWorld({ agents: ["codex"] });
  const chat = await Chat.start(world, "codex");
  await chat.hold("headless");
  const uiPid = async () => Number(await world.tmux.run(["display-message", "-p", "#{pane_pid}"]));
  const first = await uiPid();
  process.kill(-first, "SIGKILL");
  await waitFor("a new UI", async () => (await uiPid()) !== first);
  world.model.release("headless");
  await chat.replied("released headless");
  await (await chat.desk()).waitFor("released headless");
});

const WITH_VIM = MATRIX.map(({ id }) => id).filter((id) => FACTS[id].hasVimMode);

test.each(WITH_VIM)("%s in vim mode takes messages and can be stopped", async (agent) => {
  const world = await testWorld({ agents: [agent] });
  addSettings(world, ".claude/settings.json", { editorMode: "vim" });
  addSettings(world, ".gemini/settings.json", { general: { vimMode: true, enableAutoUpdateNotification: false } });
  const chat = await Chat.start(world, agent);
  await waitFor("vim mode to show", async () => /INSERT|NORMAL/.test((await world.tmux.screens()).join()));
  await chat.hold("in vim");
  await world.api.interrupt(chat.id);
  await chat.until("idle");
  await chat.say("out of normal mode");
  expect(await chat.texts("user")).toEqual(["hold:in vim", "say:out of normal mode"]);
});

test.runIf(IS_FULL)("Gemini CLI with its hooks turned off still has a timeline, and resumes with it", async () => {
  const world = await testWorld({ agents: ["gemini"] });
  addSettings(world, ".gemini/settings.json", { hooksConfig: { enabled: false } });
  const chat = await Chat.start(world, "gemini");
  await chat.say("one");
  await chat.close();
  await chat.say("two");
  expect(chat.modelSaw("say:two")).toEqual(["say:one", "say:two"]);
});

test("a Codex with full access that still asks goes on asking after /clear", async () => {
  const world = await testWorld({ agents: ["codex"] });
  const agentArgs = ["-c", 'sandbox_mode="danger-full-access"', "-c", 'approval_policy="on-request"'];
  const chat = await Chat.start(world, "codex", { agentArgs });
  await chat.send("/clear");
  await chat.send("run:rm -rf nothing-here");
  await chat.request("approval", "nothing-here");
  expect((await chat.session()).permissionMode).toBe("full-access");
});

test("a command that Claude Code does not have fails, and an image's path stays text", async () => {
  const world = await testWorld({ agents: ["claude"] });
  const chat = await Chat.start(world, "claude");
  await chat.message(await chat.send("/nosuchthing is what I want"), "failed", "no command /nosuchthing");
  const text = `look at\n${resolve("src/clients/web/public/icon-192.png")}\nplease`;
  await chat.message(await chat.send(text), "delivered");
  await waitFor("the model to get it as it is", () => chat.modelSaw(text));
});
