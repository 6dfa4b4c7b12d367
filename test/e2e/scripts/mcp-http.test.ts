import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { type McpAddress, readMcpAddress } from "../../../src/agents/shared/mcp-address.ts";
import { listFolder } from "../../../src/platform/files.ts";
import { isAlive, listProcesses } from "../../../src/platform/processes.ts";
import { AGENTS, type AnyAgentId, EXTRA_AGENTS } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { callTool } from "../../support/mcp.ts";
import { freePort } from "../../support/ports.ts";
import { processesOf } from "../../support/processes.ts";
import { NOBODY } from "../../support/sandbox.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor, type World } from "../../support/world.ts";

/** A proxy that refuses everything, and keeps the URLs that it was asked for. */
async function startProxy(): Promise<{ url: string; asked: string[] }> {
  const asked: string[] = [];
  const server = createServer((request, response) => asked.push(request.url ?? "") && response.writeHead(502).end());
  server.on("connect", ({ url = "" }, socket) => asked.push(url) && socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}

function addressIn({ paths }: World): McpAddress {
  return readMcpAddress(join(paths.launches, listFolder(paths.launches)[0]!))!;
}

async function commandsOf(world: World): Promise<string> {
  const own = processesOf(world.home);
  return (await listProcesses()).flatMap(({ pid, command }) => (own.includes(pid) ? command : [])).join("\n");
}

/** What the model is told once it has called a tool. Give `onceAllowed` for one that needs approval. */
async function resultOf(chat: Chat, prompt: string, onceAllowed?: () => Promise<void>): Promise<string> {
  const { requests } = chat.world.model;
  const before = requests.length;
  await chat.send(prompt);
  if (onceAllowed) {
    await chat.world.api.answer((await chat.request("approval")).id, { option: "allow" });
    await onceAllowed();
  }
  const told = await waitFor("the tool's result", () =>
    requests
      .slice(before)
      .find(
        ({ prompts, toolResults }) =>
          prompts.at(-1)?.includes(prompt) && toolResults.length > (requests[before]?.toolResults.length ?? 0),
      ),
  );
  await chat.until("idle");
  return told.toolResults.at(-1) ?? "";
}

async function expectTools(chat: Chat, agent: AnyAgentId): Promise<void> {
  // An agent takes prompts before its MCP servers are ready.
  await waitFor("the tools", async () => (await resultOf(chat, callTool(agent, "list_sessions"))).includes(chat.id));
}

/** The prompt for a call that lasts while the file `began` is there. */
async function lastingCall({ world, cwd }: Chat, agent: AnyAgentId): Promise<string> {
  const criteria = [{ text: "It lasts", command: "echo $$ > began; while [ -e began ]; do sleep 0.1; done" }];
  const { id } = await world.api.specs.create({ cwd, title: "Lasting", criteria });
  await printed(world, ["spec", "approve", id, "--yes"], { cwd });
  return callTool(agent, "check_spec", { id });
}

async function expectToolsThroughCrash(world: World, agent: AnyAgentId): Promise<Chat> {
  const chat = await Chat.start(world, agent, { permissionMode: "ask" });
  await expectTools(chat, agent);
  const lost = await resultOf(chat, await lastingCall(chat, agent), async () => {
    await waitFor("the check to begin", () => chat.has("began"));
    await world.killDaemon();
    await world.startDaemon();
  });
  expect(lost).toMatch(/error|fail|ECONNRESET|stopped during this call/i);
  expect(await resultOf(chat, callTool(agent, "list_sessions"))).toContain(chat.id);
  return chat;
}

test("Qwen Code keeps the tools through a crash in a call, for which it needs the bridge", async () => {
  await expectToolsThroughCrash(await testWorld({ agents: ["qwen"] }), "qwen");
});

describe.each([...AGENTS, ...EXTRA_AGENTS].filter(({ id }) => id !== "qwen"))("$displayName", ({ id: agent }) => {
  test("has the tools with no bridge, past a proxy and through a crash in a call, and its token stays hidden", async () => {
    const proxy = await startProxy();
    const env = { HTTP_PROXY: proxy.url, https_proxy: proxy.url, ALL_PROXY: proxy.url, NO_PROXY: "intranet.test" };
    const world = await testWorld({ agents: [agent], env });
    const chat = await expectToolsThroughCrash(world, agent);

    const address = addressIn(world);
    const token = address.headers.Authorization.replace("Bearer ", "");
    await resultOf(chat, "run:env > variables && touch listed", async () => undefined);
    const [variables, commands] = [readFileSync(join(chat.cwd, "variables"), "utf8"), await commandsOf(world)];
    expect(variables).toContain("intranet.test");
    expect(commands).toContain(agent);
    expect(commands).not.toContain("bridge.js");
    const told = JSON.stringify(world.model.requests);
    for (const text of [variables, commands, told, readFileSync(world.paths.log, "utf8")])
      expect(text.includes(token)).toBe(false);
    expect(proxy.asked.filter((url) => url.includes(new URL(address.url).host))).toEqual([]);
  });
});

test("the port stays ours while no daemon runs, a call waits for the next, and the token opens nothing else", async () => {
  const world = await testWorld({ agents: ["claude"] });
  const chat = await Chat.launch(world, "claude", { permissionMode: "ask" });
  await world.killDaemon();
  const { url, headers } = addressIn(world);
  const other = createServer().listen(Number(new URL(url).port), "127.0.0.1");
  await expect(once(other, "listening")).rejects.toMatchObject({ code: "EADDRINUSE" });

  const client = new Client({ name: "test", version: "1.0.0" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("list_sessions");
  const waiting = client.callTool({ name: "list_sessions" });
  await printed(world, ["history"], { env: { CODETAP_PORT: String(await freePort()) } });
  expect(JSON.stringify(await waiting)).toContain(chat.id);
  await printed(world, ["stop"]);
  await world.startDaemon();
  await waitFor("the stand-in to leave", async () => !/mcp-stand-in.js$/m.test(await commandsOf(world)));
  await chat.until("idle");
  await expectTools(chat, "claude");

  await lastingCall(chat, "claude");
  const gaveUp = new AbortController();
  const lasting = client.callTool({ name: "check_spec", arguments: { id: "1" } }, { signal: gaveUp.signal });
  const check = await waitFor(
    "the check to begin",
    () => Number(readFileSync(join(chat.cwd, "began"), "utf8")) || undefined,
  );
  gaveUp.abort();
  await expect(lasting).rejects.toThrow("abort");
  await waitFor("the check to be ended", () => !isAlive(check));

  const post = async (body: string, sent: object = headers): Promise<number> =>
    (await fetch(url, { method: "POST", headers: { ...sent }, body })).status;
  const call = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "list_sessions" } });
  expect([await post(call), await post("{"), await post(call, {})]).toEqual([200, 400, 403]);
  expect((await fetch(`${world.url}/api/tools`, { headers })).status).toBe(401);
  if (process.getuid?.() === 0) {
    const args = ["-q", "-s", "-H", `Authorization: ${headers.Authorization}`, "-d", call, url];
    const { stdout } = await promisify(execFile)("curl", args, { ...NOBODY, env: { PATH: "/usr/bin:/bin" } });
    expect(stdout).toContain("Only CodeTap's own user");
  }
  await chat.close();
  expect(await post(call)).toBe(403);
});
