import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import { Chat } from "../../support/chat.ts";
import { printed, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { agentSettings } from "../../support/homes.ts";
import { callTool } from "../../support/mcp.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { launchFiles } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const READY = { claude: "manual mode on", codex: /GPT-\S+ \w+ · /, gemini: "Type your message" };

eachAgent(({ agent, world, start }) => {
  const lastResult = (): string => world().model.requests.at(-1)?.toolResults.at(-1) ?? "";

  test("a launch has the tools with no edit of settings: reading needs no approval, and starting does", async () => {
    const cwd = await world().project();
    const before = agentSettings(world().home);
    const chat = await start({ cwd, permissionMode: "ask" });
    await chat.send(callTool(agent, "list_sessions"));
    expect(await chat.tool("list_sessions")).toMatchObject({
      status: "done",
      output: expect.stringContaining(chat.id),
    });
    await chat.replied("done");

    await world().killDaemon();
    await world().startDaemon();
    await chat.send(callTool(agent, "start_session", { prompt: "say:from my parent" }));
    const request = await chat.request("approval", "start_session");
    expect(await world().api.activeSessions()).toHaveLength(1);
    await world().api.answer(request.id, { option: "allow" });
    expect(await chat.tool("start_session")).toMatchObject({ status: "done" });
    const child = (await world().api.activeSessions()).find(({ sessionId }) => sessionId !== chat.id);
    expect(child).toMatchObject({ cwd, firstPrompt: "say:from my parent" });
    expect(agentSettings(world().home)).toEqual(before);
  });

  test("`mcp install` gives the tools to an agent started by hand, once, and `uninstall` takes them back", async () => {
    const cwd = await world().project();
    const config = join(world().home, ".codex/config.toml");
    const shared = readFileSync(config, "utf8").replace("daemon_auto_start = false", "daemon_auto_start = true");
    world().sandbox.writeFile(config, shared);
    const before = agentSettings(world().home);
    if (ADAPTERS.find(({ id }) => id === agent)?.mcpInstall?.clashesWithHttp) {
      const live = await start({ cwd });
      const { stdout, stderr } = await world().cli(["mcp", "install"]);
      expect(stdout + stderr).toContain(`Close them (${live.id.slice(0, 8)})`);
      await live.close();
    }
    await printed(world(), ["mcp", "install"]);
    const installed = agentSettings(world().home);
    expect(installed).not.toEqual(before);
    await printed(world(), ["mcp", "install"]);
    expect(agentSettings(world().home)).toEqual(installed);

    await printed(world(), ["hooks", "install"]);
    const desk = await world().terminal([agent], { cwd });
    await desk.waitFor(READY[agent]);
    await desk.submit("say:hello");
    const { sessionId } = await waitFor("it to be followed", async () => (await world().api.activeSessions())[0]);
    await new Chat(world(), sessionId, cwd).replied("hello");
    await desk.submit(callTool(agent, "list_sessions"));
    await waitFor("the tool's result", () => lastResult().includes(sessionId));
    await desk.close();
    await printed(world(), ["hooks", "uninstall"]);

    // Our own launch now has the server twice, and must still be known by its token.
    const chat = await start({ cwd });
    await chat.send(callTool(agent, "list_sessions"));
    expect(await chat.tool("list_sessions")).toMatchObject({ output: expect.stringContaining(chat.id) });

    await printed(world(), ["mcp", "uninstall"]);
    const unspaced = (texts: string[]): string[] => texts.map((text) => text.replace(/\s/g, ""));
    expect(unspaced(agentSettings(world().home))).toEqual(unspaced(before));
    expect(readFileSync(join(world().home, ".claude.json"), "utf8")).not.toContain("mcp/claude");
  });
});

describe("a plain MCP client", () => {
  const world = sharedWorld({ agents: ["claude"] });

  async function open(env: Record<string, string> = {}): Promise<Client> {
    const [command, ...args] = [...world().codetap, "mcp"];
    const client = new Client({ name: "test", version: "1.0.0" });
    await client.connect(new StdioClientTransport({ command, args, env: { ...world().env, ...env } }));
    onTestFinished(() => client.close());
    return client;
  }
  const failure = (text: string): object => ({ isError: true, content: [{ text: expect.stringContaining(text) }] });

  test("outside a session gets no session's tools", async () => {
    const client = await open();
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain("list_sessions");
    expect(await client.callTool({ name: "list_sessions" })).toMatchObject(failure("does not follow this session"));
  });

  test("with a launch's token speaks for that session alone, as `codetap run` does, and mistakes come back as tool errors", async () => {
    const chat = await Chat.start(world(), "claude", { permissionMode: "ask" });
    const launch = launchFiles(world())[0]!;
    const client = await open({ CODETAP_LAUNCH: launch });
    const other = await Chat.launch(world(), "claude");
    const hints = (await client.listTools()).tools.map(({ name, annotations }) => [name, annotations?.readOnlyHint]);
    expect(Object.fromEntries(hints)).toMatchObject({ read_session: true, send_message: false });

    const call = (name: string, input: Record<string, unknown>) => client.callTool({ name, arguments: input });
    expect(await call("read_session", { sessionId: other.id })).toMatchObject(failure("only your own"));
    expect(await call("read_session", { sessionId: 7 })).toMatchObject(failure("sessionId"));
    expect(await call("start_session", { prompt: "hi", mode: "yolo" })).toMatchObject(failure("above its own"));
    expect(await call("nothing", {})).toMatchObject(failure("no tool"));
    const inItsShell = { cwd: chat.cwd, env: { CODETAP_LAUNCH: launch } };
    for (const args of [["--mode", "yolo"], ["--trust"], ["--resume", other.id], ["--resume", chat.id]])
      expect(await refusal(world(), 1, ["run", ...args, "hi"], inItsShell)).toContain("[forbidden]");
    expect(await printed(world(), ["run", "say:for an agent"], inItsShell)).toBe("for an agent\n");
    for (const mode of [["--mode", "plan"], []])
      await printed(world(), ["run", "--name", "review", ...mode, "say:review"], inItsShell);
    expect((await world().api.sessions({ q: "say:review" })).sessions).toMatchObject([{ permissionMode: "plan" }]);
    await call("send_message", { sessionId: chat.id, text: "say:over MCP" });
    await chat.replied("over MCP");
    expect(JSON.stringify(await call("read_session", { sessionId: chat.id }))).toContain("say:over MCP");
  });
});
