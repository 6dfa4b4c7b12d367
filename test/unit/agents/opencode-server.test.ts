import { spawnSync } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { locksFolder } from "../../../src/agents/opencode/paths.ts";
import { sendPrompt, takeLostPrompt } from "../../../src/agents/opencode/sending.ts";
import { Server } from "../../../src/agents/opencode/server.ts";
import { StartUp } from "../../../src/agents/opencode/start-up.ts";
import { systemClock } from "../../../src/platform/clock.ts";
import { scratchFolder } from "../scratch.ts";

const PROMPT = { sessionId: "ses_a", body: { messageID: "msg_a" } };

async function serverThat(answer: RequestListener, answerMs?: number): Promise<Server> {
  const http = createServer(answer).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => http.close().closeAllConnections());
  return new Server({ port: (http.address() as AddressInfo).port, password: "made-up" }, "/", answerMs);
}

const answering = (status: number): Promise<Server> => serverThat((_call, reply) => reply.writeHead(status).end("{}"));

test("a start removes only the locks of this machine's dead processes, and says when it is slow", () => {
  const env = { XDG_STATE_HOME: scratchFolder() };
  const { pid } = spawnSync("true");
  const owners = {
    dead: { pid, hostname: hostname() },
    elsewhere: { pid, hostname: `not-${hostname()}` },
    live: { pid: process.pid, hostname: hostname() },
    unknown: {},
  };
  for (const [name, owner] of Object.entries(owners)) {
    fs.mkdirSync(join(locksFolder(env), `${name}.lock`), { recursive: true });
    fs.writeFileSync(join(locksFolder(env), `${name}.lock`, "meta.json"), JSON.stringify(owner));
  }
  const [due, told]: [(() => void)[], unknown[]] = [[], []];
  const after = (_ms: number, action: () => void): (() => void) => {
    due.push(action);
    return () => undefined;
  };
  const startUp: StartUp = new StartUp(env, () => told.push(startUp.trouble), { ...systemClock, after });
  expect(fs.readdirSync(locksFolder(env)).toSorted()).toEqual(["elsewhere.lock", "live.lock", "unknown.lock"]);
  for (const action of due) action();
  startUp.end();
  expect([told, startUp.trouble]).toEqual([[expect.stringContaining("slow to start")], undefined]);
});

test("a start removes a lock whose maker exited before it wrote its name, but not one that is being made", () => {
  const env = { XDG_STATE_HOME: scratchFolder() };
  const locks = { missing: ["heartbeat"], empty: ["heartbeat", "meta.json"], fresh: ["heartbeat"] };
  for (const [name, files] of Object.entries(locks)) {
    const lock = join(locksFolder(env), `${name}.lock`);
    fs.mkdirSync(lock, { recursive: true });
    for (const file of files) fs.writeFileSync(join(lock, file), "");
    if (name !== "fresh") fs.utimesSync(lock, new Date(), new Date(Date.now() - 10_000));
  }
  new StartUp(env, () => undefined).end();
  expect(fs.readdirSync(locksFolder(env))).toEqual(["fresh.lock"]);
});

test("a call that gets no answer fails, unless it waits for the model's work", async () => {
  const replies = new EventEmitter();
  const server = await serverThat((_call, reply) => replies.emit("due", reply), 20);
  const work = server.work("/command");
  const [reply] = (await once(replies, "due")) as [ServerResponse];
  await expect(server.get("/agent")).rejects.toThrow("did not answer");
  reply.end("1");
  expect(await work).toBe(1);
});

test.each([
  [404, PROMPT],
  [200, undefined],
])("a prompt whose daemon left goes again only if the server lacks it (%i)", async (status, lost) => {
  const folder = scratchFolder();
  const server: Server = await serverThat(() => server.close());
  await expect(sendPrompt(server, folder, PROMPT)).rejects.toThrow("aborted");
  expect(await takeLostPrompt(await answering(status), folder, "ses_a")).toEqual(lost);
});

test("a prompt whose failure was reported is never sent by a later daemon", async () => {
  const folder = scratchFolder();
  await expect(sendPrompt(await serverThat(({ socket }) => socket.destroy()), folder, PROMPT)).rejects.toThrow(
    "hang up",
  );
  expect(await takeLostPrompt(await answering(404), folder, "ses_a")).toBeUndefined();
});
