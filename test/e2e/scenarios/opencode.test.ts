// What only OpenCode needs: a guarded server, modes made of rules, a UI with settings of its own, and a database.
import { existsSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { newId } from "../../../src/agents/opencode/database.ts";
import { readExchange, writeExchange } from "../../../src/agents/opencode/exchange.ts";
import { readOffers } from "../../../src/agents/opencode/offers.ts";
import { logPath } from "../../../src/agents/opencode/paths.ts";
import { sendPrompt } from "../../../src/agents/opencode/sending.ts";
import { isCutOff, Server } from "../../../src/agents/opencode/server.ts";
import { listFolder } from "../../../src/platform/files.ts";
import { editJsonc } from "../../../src/platform/jsonc.ts";
import { environmentOf, listProcesses } from "../../../src/platform/processes.ts";
import type { Item } from "../../../src/protocol/item.ts";
import { addAccount, keyOf, keysFor } from "../../support/accounts.ts";
import { named } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { expectNoAgent, printed } from "../../support/commands.ts";
import { describeAgents } from "../../support/each-agent.ts";
import { OPENCODE_CONFIG } from "../../support/extra/opencode.ts";
import { forkOf } from "../../support/forks.ts";
import { agentSettings } from "../../support/homes.ts";
import { callTool } from "../../support/mcp.ts";
import { freePort } from "../../support/ports.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn } from "../../support/trim.ts";
import { addSteeringHooks, BLOCK_REASON } from "../../support/user-hooks.ts";
import { waitFor, type World } from "../../support/world.ts";

const lastRequest = ({ world }: Chat): string => JSON.stringify(world.model.requests.at(-1)?.body);
const launchFolder = ({ paths }: World): string => join(paths.launches, listFolder(paths.launches)[0]!);

describeAgents([named("opencode")], ({ world, shared }) => {
  test("its server needs a password, which no command, argument or log has", async () => {
    const chat = await shared();
    const { log } = world().paths;
    const { port, password } = readExchange(launchFolder(world()), "server")!;
    await allowedTurn(chat, "run:env > seen");
    const seen = readFileSync(join(chat.cwd, "seen"), "utf8");
    expect(seen).toContain("OPENCODE_PID=");
    expect(seen).not.toMatch(/OPENCODE_(SERVER|CONFIG)_|npm_config_fetch/);
    expect(JSON.stringify([seen, await listProcesses(), readFileSync(log, "utf8")])).not.toContain(password);
    const { pid } = await chat.session();
    const config = { type: "local", command: ["node", join(REPOSITORY, "test/support/echo-mcp.mjs")] };
    await fetch(`http://127.0.0.1:${port}/mcp`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`opencode:${password}`)}`, "content-type": "application/json" },
      body: JSON.stringify({ name: "demo", config }),
    });
    const children = (await listProcesses()).filter(({ parent }) => parent === pid);
    // That MCP server is one of them.
    expect(children).not.toEqual([]);
    expect(JSON.stringify(children.map((child) => environmentOf(child.pid)))).not.toContain(password);
    expect((await fetch(`http://127.0.0.1:${port}/session`)).status).toBe(401);
  });

  test("the desk and the phone use one model and one effort, whichever of them chose it", async () => {
    const chat = await shared();
    const desk = await chat.desk();
    await chat.send("run:touch asked");
    const request = await chat.request("approval");
    await world().api.configure(chat.id, { model: "two", effort: "high" });
    // The UI makes its composer anew after a request, with the settings of the last prompt.
    await world().api.answer(request.id, { option: "allow" });
    await chat.until("idle");
    await desk.waitFor(/Scripted Two.*high/);
    await desk.submit("say:typed");
    await chat.replied("typed");
    expect(lastRequest(chat)).toMatch(/"model":"two".*"effort":"high"/);

    await desk.submit("/models");
    await desk.waitFor("Select model");
    await desk.type("One");
    await waitFor("the list to narrow", async () => !/^ +(● )?Scripted Two/m.test(await desk.screen()));
    await desk.press("Enter");
    await chat.sessionWhere(
      "the desk's model",
      ({ model, effort }) => model === "scripted/one" && effort === "default",
    );
    await chat.say("sent");
    expect(world().model.requests.at(-1)?.model).toBe("one");
    await expect(world().api.configure(chat.id, { model: "three" })).rejects.toThrow('no model "three"');
    await expect(world().api.configure(chat.id, { effort: "high" })).rejects.toThrow('no effort "high"');
    await desk.close();
  });

  test("a UI that does not report its model is said not to", async () => {
    const chat = await shared();
    const folder = launchFolder(world());
    const state = readExchange(folder, "desk")!;
    writeExchange(folder, "desk", { ...state, choice: undefined });
    await chat.sessionWhere("the warning", ({ trouble }) => /cannot read which model/.test(trouble ?? ""));
    writeExchange(folder, "desk", state);
    await chat.sessionWhere("the warning to go", ({ trouble }) => trouble === undefined);
  });

  test("a prompt from the desk has its checkpoint, and carries the note of a restore", async () => {
    const chat = await shared();
    const desk = await chat.desk();
    await world().api.configure(chat.id, { permissionMode: "edit" });
    await desk.submit("write:typed.txt");
    await chat.sessionWhere(
      "the turn's changes",
      ({ lastTurn }) => lastTurn?.changes?.files === 1 && chat.has("typed.txt"),
    );
    await printed(world(), ["restore", chat.id]);
    expect(chat.has("typed.txt")).toBe(false);
    await desk.submit("say:told");
    await chat.replied("told");
    expect(lastRequest(chat)).toContain("The user took back");
    expect((await chat.texts("user")).at(-1)).toBe("say:told");
    await desk.close();
  });

  test("a mode holds for subagents and with no daemon, and never lets it edit its own settings", async () => {
    const chat = await shared();
    await world().api.configure(chat.id, { permissionMode: "edit" });
    await chat.send("write:opencode.json");
    await world().api.answer((await chat.request("approval", "opencode.json")).id, { option: "deny" });

    await chat.send("sub:run:touch by-child");
    await chat.request("approval", "by-child");
    await world().api.configure(chat.id, { permissionMode: "yolo" });
    await waitFor("the open request to be allowed", () => chat.has("by-child"));
    await chat.until("idle");

    const desk = await chat.desk();
    await world().killDaemon();
    await desk.submit("run:touch alone");
    await waitFor("the command to run", () => chat.has("alone"));
    await world().startDaemon();
    await desk.close();
    await chat.until("idle");
    await world().api.configure(chat.id, { permissionMode: "plan" });
    await allowedTurn(chat, "write:planned.txt");
    expect([chat.has("planned.txt"), chat.has("opencode.json")]).toEqual([false, false]);
  });

  test("a stop right after a message ends its turn", async () => {
    const chat = await shared();
    await chat.message(await chat.send("mute:stopped at once"), "delivered");
    await world().api.interrupt(chat.id);
    expect((await chat.until("idle")).lastTurn).toMatchObject({ outcome: "interrupted" });
    await chat.say("after the stop");
  });

  test("a message that is on its way when the daemon is killed arrives once", async () => {
    const chat = await shared();
    // tmux continues a pane's process as soon as that stops, so it must be stopped first.
    const held = [Number(await world().tmux.run(["display-message", "-p", "#{pid}"])), (await chat.session()).pid!];
    const signal = (name: string): void => held.forEach((pid) => process.kill(pid, name));
    signal("SIGSTOP");
    const message = await chat.send("say:on its way");
    try {
      await chat.message(message, "sent");
      await world().killDaemon();
      expect(chat.modelSaw("say:on its way")).toBeUndefined();
    } finally {
      signal("SIGCONT");
    }
    await world().startDaemon();
    await chat.message(message, "delivered");
    await chat.replied("on its way");
    await chat.say("behind it");
    expect(chat.modelSaw("say:behind it")?.filter((text) => text === "say:on its way")).toHaveLength(1);
    expect((await chat.texts("assistant")).slice(-3).filter((text) => text === "on its way")).toHaveLength(1);
  });

  // Above, the server may take the call although its client has gone. Here it never gets it.
  test("a prompt that never reached the server is sent by the next daemon", async () => {
    const chat = await shared();
    const folder = launchFolder(world());
    const { conversationId } = await chat.session();
    await world().killDaemon();
    const server = new Server(readExchange(folder, "server")!, chat.cwd);
    server.close();
    const body = { messageID: newId("msg"), parts: [{ id: newId("prt"), type: "text", text: "say:kept" }] };
    await expect(sendPrompt(server, folder, { sessionId: conversationId!, body })).rejects.toThrow("aborted");
    await world().startDaemon();
    await chat.replied("kept");
    expect(chat.modelSaw("say:kept")?.filter((text) => text === "say:kept")).toHaveLength(1);
  });

  test("/new and the list of sessions at the desk are followed", async () => {
    const chat = await shared();
    await chat.say("chapter one");
    const { conversationId: first } = await chat.session();
    const desk = await chat.desk();
    await desk.submit("/new");
    await chat.sessionWhere("a new conversation", ({ conversationId }) => conversationId !== first);
    await chat.say("chapter two");
    expect(chat.modelSaw("say:chapter two")).toEqual(["say:chapter two"]);
    await desk.waitFor("say:chapter two");
    await desk.submit("/sessions");
    await desk.waitFor("Sessions");
    await desk.press("Down", "Enter");
    await chat.sessionWhere("the first conversation", ({ conversationId }) => conversationId === first);
    expect((await chat.texts("assistant")).at(-1)).toBe("chapter one");
    await desk.close();
  });

  test("a config that breaks under it ends the session, which names the file and quotes none of it", async () => {
    const chat = await shared();
    const server = new Server(readExchange(launchFolder(world()), "server")!, chat.cwd);
    world().sandbox.writeFile(join(chat.cwd, "opencode.json"), '{ "apiKey": "made-up-secret" broken');
    // The UI does this after a sign-in, and the config is then read again.
    await server.post("/instance/dispose");
    const session = JSON.stringify(await chat.until("saved"));
    expect(session).toContain("opencode.json is not valid");
    expect(session).not.toContain("made-up-secret");
  });
});

test("a conversation begun elsewhere is listed, found, followed and counted, goes on in another folder, and can be deleted", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const [cwd, other] = [await world.project(), await world.project()];
  const byHand = (input: string, ...args: string[]): Promise<string> =>
    world.sandbox.output(["opencode", ...args], { cwd, input });
  await byHand("say:a marmot", "run");
  const found = await waitFor("the search", async () => (await world.api.sessions({ q: "marmot" })).sessions[0]);
  expect(found).toMatchObject({ adapter: "opencode", cwd, state: "saved", firstPrompt: "say:a marmot" });
  const chat = new Chat(world, found.sessionId, other);
  await byHand("sub:say:a step", "run", "--session", found.conversationId!);
  const call = await chat.tool("Scripted subagent");
  expect(JSON.stringify(await world.api.subagentItems(chat.id, call.place!))).toContain("a step");
  await waitFor("four replies to be counted", async () => {
    const { days } = await world.api.usage({ wait: true });
    return days.reduce((sum, { totalTokens }) => sum + totalTokens, 0) === 4 * 12_020;
  });

  await world.api.resume({ sessionId: chat.id, cwd: other });
  await allowedTurn(chat, "run:touch moved");
  expect([chat.has("moved"), existsSync(join(cwd, "moved"))]).toEqual([true, false]);
  expect(chat.modelSaw("run:touch moved")?.[0]).toBe("say:a marmot");
  await chat.close();
  await byHand("", "session", "delete", found.conversationId!);
  await chat.sessionWhere("its copy to go", ({ missing }) => missing === "file");
});

test("a conversation that one started by hand may have open is neither resumed nor trimmed, unless forced", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const [chat, other] = [await Chat.start(world, "opencode"), await world.project()];
  await allowedTurn(chat, "run:seq 2000");
  const { conversationId } = await chat.session();
  await chat.close();
  const resume = (force?: true): Promise<unknown> => world.api.resume({ sessionId: chat.id, force });
  const refused = { code: "open_elsewhere", message: expect.stringContaining("another OpenCode") };

  // It has only opened its database, and one could choose the conversation from its list with no trace.
  const desk = await world.terminal(["opencode"], { cwd: chat.cwd });
  await desk.waitFor("Scripted One");
  await expect(resume()).rejects.toMatchObject(refused);
  await expect(world.api.trim.start(chat.id, { all: true })).rejects.toMatchObject(refused);
  await desk.close();

  // A server in another folder is in the way only once it has worked on the conversation.
  const port = await freePort();
  const serving = await world.terminal(["opencode", "serve", "--port", String(port)], { cwd: other });
  await serving.waitFor("listening on");
  const server = new Server({ port, password: "" }, chat.cwd);
  await server.get(`/session/${conversationId}`);
  await waitFor("the first one to have gone", resume);
  await chat.until("idle");
  await chat.close();
  const log = (): string => readFileSync(logPath(world.env), "utf8");
  const { length } = log();
  await server.post(`/session/${conversationId}/message`, { parts: [{ type: "text", text: "say:served" }] });
  await waitFor("its log", () => log().includes("exiting loop", length));
  await expect(resume()).rejects.toMatchObject(refused);
  await resume(true);
  await chat.say("forced");
});

test("another session of ours in the same checkout does not keep a conversation from being resumed", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const chat = await Chat.start(world, "opencode");
  await chat.say("first");
  await chat.close();
  await Chat.start(world, "opencode", { cwd: chat.cwd });
  await expect(world.api.resume({ sessionId: chat.id })).resolves.toMatchObject({ sessionId: chat.id });
});

test("a pinned conversation that is deleted in OpenCode forks and goes on, with its summary, calls and subagents", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const chat = await Chat.start(world, "opencode", { permissionMode: "yolo" });
  await chat.say("before the summary");
  await chat.send("/compact");
  await chat.say("after the summary");
  for (const prompt of ["think:deeply", "run:echo printed; false", "sub:say:a step", "fail:400"]) {
    const { lastTurn } = await chat.session();
    await chat.send(prompt);
    await chat.sessionWhere(prompt, (now) => now.lastTurn?.id !== lastTurn?.id && now.lastTurn?.endedAt);
  }
  await chat.say("the last");
  // The ids of calls and the model's thinking are not what it was sent before.
  const sent = (): unknown => {
    const { messages } = world.model.requests.at(-1)!.body as { messages: { content: Record<string, unknown>[] }[] };
    const blocks = messages.flatMap(({ content }) => content).filter(({ type }) => type !== "thinking");
    return blocks.map(({ text, input, content }) => text ?? input ?? content);
  };
  const [before, items, { conversationId }] = [sent() as unknown[], await chat.items(), await chat.session()];
  await chat.close();
  await world.api.label(chat.id, { pinned: true });
  await world.sandbox.output(["opencode", "session", "delete", conversationId!], { cwd: chat.cwd });
  await chat.sessionWhere("only the copy to be left", ({ onlyCopy }) => onlyCopy);

  const fork = await forkOf(chat, {});
  await fork.say("forked");
  expect(sent()).toEqual([...before, "the last", "say:forked"]);
  await fork.close();
  await chat.say("back again");
  expect(sent()).toEqual([...before, "the last", "say:back again"]);
  expect((await chat.items()).slice(0, -2)).toMatchObject(
    items.map(({ place: _place, ...item }: Item & { place?: string }) => item),
  );
  const call = await chat.tool("Scripted subagent");
  expect(JSON.stringify(await world.api.subagentItems(chat.id, call.place!))).toContain("a step");
}, 300_000);

test("an account's key wins over one that is written out in the config", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const set = (path: string[], value: unknown): unknown =>
    editJsonc(join(world.home, OPENCODE_CONFIG), ["provider", "scripted", ...path], value);
  set(["options", "apiKey"], "written-out");
  set(["options", "headers"], { Authorization: "Bearer written-out" });
  const { home } = await world.api.accounts.add({ name: "work", adapter: "opencode" });
  const signIn = { scripted: { type: "api", key: keyOf("work") } };
  world.sandbox.writeFile(join(home, "opencode/auth.json"), JSON.stringify(signIn));
  for (const [account, key] of [
    ["work", keyOf("work")],
    ["default", "written-out"],
  ] as const) {
    const chat = await Chat.start(world, "opencode", { account });
    await chat.say(account);
    expect(keysFor(world, `say:${account}`)).toEqual([key]);
    await chat.close();
  }
});

test("a start goes on although a daemon died in its first call, which the server then keeps refusing", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const chat = await Chat.launch(world, "opencode");
  await world.killDaemon();
  const connect = (): Server => new Server(readExchange(launchFolder(world), "server")!, chat.cwd);
  await waitFor("the server", async () => (await world.tmux.screens()).join("").includes("listening on"));
  let tries = 0;
  await waitFor("a call to be cut while the server loads its models", async () => {
    const [dying, next] = [connect(), connect()];
    await next.get("/session/status");
    const cut = readOffers(dying).catch(() => undefined);
    await sleep(5 * 2 ** (tries++ % 5));
    dying.close();
    await cut;
    if (await readOffers(next).then(() => false, isCutOff)) return true;
    await next.post("/instance/dispose");
  });
  await world.startDaemon();
  await chat.say("started");
});

test("a lost prompt that the server is slow to store when it comes again is not sent a third time", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const chat = await Chat.start(world, "opencode");
  const folder = launchFolder(world);
  const address = readExchange(folder, "server")!;
  // This stands between the daemon and the server. It drops the first prompt, and accepts the others but holds them.
  const prompts: (() => void)[] = [];
  let isHolding = true;
  const between = createServer((call, answer) => {
    const { method, url: path = "", headers } = call;
    const onward = () => request({ host: "127.0.0.1", port: address.port, method, path, headers, agent: false });
    if (isHolding && path.includes("/prompt_async")) {
      return void buffer(call).then((body) => {
        if (prompts.push(() => onward().end(body)) > 1) answer.writeHead(204).end();
      });
    }
    call
      .pipe(onward())
      .on("response", (reply) => reply.pipe(answer.writeHead(reply.statusCode!, reply.headers)))
      .on("error", () => answer.destroy());
  });
  const port = await freePort();
  between.listen(port, "127.0.0.1");
  onTestFinished(() => between.close().closeAllConnections());
  await world.killDaemon();
  writeExchange(folder, "server", { ...address, port });
  await world.startDaemon();
  const message = await chat.send("say:late");
  await waitFor("the first try", () => prompts.length === 1);
  await world.killDaemon();
  await world.startDaemon();
  await chat.message(message, "unconfirmed");
  expect(prompts).toHaveLength(2);
  isHolding = false;
  prompts[1]!();
  await chat.message(message, "delivered");
  await chat.say("behind it");
  expect(chat.modelSaw("say:behind it")?.filter((text) => text === "say:late")).toHaveLength(1);
});

test("a prompt that a plugin refuses, or whose model is missing, ends so although no daemon ran, and only once", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  await addSteeringHooks(world.sandbox, "opencode");
  const chat = await Chat.start(world, "opencode");
  const [folder, { conversationId }] = [launchFolder(world), await chat.session()];
  const server = new Server(readExchange(folder, "server")!, chat.cwd);
  const restart = async (meanwhile?: () => Promise<unknown>): Promise<void> => {
    await world.killDaemon();
    await meanwhile?.();
    await world.startDaemon();
    await chat.until("idle");
  };
  const unheard = (text: string, fault: string, model?: object): Promise<void> =>
    restart(async () => {
      await server.post(`/session/${conversationId}/prompt_async`, { parts: [{ type: "text", text }], model });
      await waitFor("the fault", () => readExchange(folder, "fault")?.text.includes(fault));
    });
  await unheard("say:lost", "gone", { providerID: "scripted", modelID: "gone" });
  await chat.say("between");
  await unheard("say:forbidden", BLOCK_REASON);
  await restart();
  await chat.say("between again");
  await chat.send("say:forbidden");
  await chat.sessionWhere("the refusal", ({ lastTurn }) => lastTurn?.outcome === "refused");
  await restart();
  const refusal = { outcome: "refused", reason: BLOCK_REASON };
  expect((await world.api.turns(chat.id)).turns).toMatchObject([
    { outcome: "failed", reason: expect.stringContaining("scripted/gone") },
    ...[{ outcome: "completed" }, refusal, { outcome: "completed" }, refusal],
  ]);
});

test("`mcp install` gives the tools for specs to one started by hand, a launch keeps its own, and `uninstall` takes them back", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const cwd = await world.project();
  const before = agentSettings(world.home);
  await printed(world, ["mcp", "install"]);
  const installed = agentSettings(world.home);
  await printed(world, ["mcp", "install"]);
  expect(agentSettings(world.home)).toEqual(installed);

  const chat = await Chat.start(world, "opencode", { cwd });
  await chat.send(callTool("opencode", "list_sessions"));
  expect(await chat.tool("list_sessions")).toMatchObject({ status: "done", output: expect.stringContaining(chat.id) });
  await chat.close();
  const input = callTool("opencode", "list_specs", { projectPath: chat.cwd });
  const output = await world.sandbox.output(["opencode", "run", "--format", "json"], { cwd: chat.cwd, input });
  expect(output).toMatch(/"tool":"codetap_list_specs".*"status":"completed"/);
  expect(JSON.stringify(world.model.requests.at(-1)?.body)).not.toContain("codetap_list_sessions");

  await printed(world, ["mcp", "uninstall"]);
  const unspaced = (texts: string[]): string[] => texts.map((text) => text.replace(/\s/g, ""));
  expect(unspaced(agentSettings(world.home))).toEqual(unspaced(before));
});

test("a run in ask mode denies a command, says so, and leaves no agent", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  const cwd = await world.project();
  const { stdout } = await world.cli(["run", "--output", "json", "run:touch denied"], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({ adapter: "opencode", deniedTools: [{ summary: "touch denied" }] });
  expect(existsSync(join(cwd, "denied"))).toBe(false);
  await expectNoAgent(world);
});

test("a config that allows everything shows as yolo, loses to a mode that is chosen, and keeps its denials", async () => {
  const world = await testWorld({ agents: ["opencode"] });
  editJsonc(join(world.home, OPENCODE_CONFIG), ["permission"], { "*": "allow", bash: { "rm *": "deny" } });
  const loose = await Chat.start(world, "opencode");
  expect(await loose.session()).toMatchObject({ permissionMode: "yolo" });
  await expect(world.api.configure(loose.id, { permissionMode: "ask" })).rejects.toThrow(
    "Start a session in that mode",
  );
  await loose.close();

  const chat = await Chat.start(world, "opencode", { permissionMode: "ask" });
  await chat.send("run:touch asked");
  await chat.request("approval", "touch asked");
  await world.api.configure(chat.id, { permissionMode: "yolo" });
  await chat.send("run:rm README.md");
  expect(await chat.tool("rm README.md")).toMatchObject({ status: "failed" });
  expect([chat.has("asked"), chat.has("README.md")]).toEqual([true, true]);
});

test("a session moves to another account with its conversation, forks into a worktree, and moves to another agent and back", async () => {
  const world = await testWorld({ agents: ["opencode", "codex"] });
  await addAccount(world, "opencode", "work");
  const chat = await Chat.start(world, "opencode", { permissionMode: "edit" });
  await chat.say("first-word");
  await printed(world, ["move", chat.id, "--account", "work"]);
  await chat.say("second-word");
  expect(chat.modelSaw("say:second-word")).toEqual(["say:first-word", "say:second-word"]);
  expect(keysFor(world, "say:second-word")).toEqual([keyOf("work")]);

  const fork = await forkOf(chat, { worktree: true });
  await allowedTurn(fork, "write:forked.txt");
  expect([fork.has("forked.txt"), chat.has("forked.txt")]).toEqual([true, false]);
  await fork.close();

  await printed(world, ["move", chat.id, "--adapter", "codex"]);
  await chat.say("third-word");
  expect(lastRequest(chat)).toContain("Agent: second-word");
  await printed(world, ["move", chat.id, "--adapter", "opencode"]);
  await chat.say("fourth-word");
  expect(lastRequest(chat)).toContain("Agent: third-word");
}, 300_000);
