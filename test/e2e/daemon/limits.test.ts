// Past each limit the refusal is clear, and a daemon with little memory goes on.
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { connect } from "node:net";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { LIMITS } from "../../../src/daemon/server/limits.ts";
import { Chat } from "../../support/chat.ts";
import { saveConversation } from "../../support/history.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { call, openStream, ownerToken, pairDevice } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const world = sharedWorld({ agents: ["claude"], start: false });
let chat: Chat;
let pid: number;
const asOwner = (route: string, body?: unknown) => call(world(), route, { token: ownerToken(world()), body });
const send = (id: string, text: string) => asOwner(`POST /api/sessions/${chat.id}/messages`, { id, text });
const refusal = (status: number, words: RegExp) => ({ status, json: { error: expect.stringMatching(words) } });

async function expectUnharmed(): Promise<void> {
  expect((await world().api.daemon()).pid).toBe(pid);
  expect((await chat.session()).state).toBe("busy");
}

beforeAll(async () => {
  await world().startDaemon({ env: { NODE_OPTIONS: "--max-old-space-size=128" } });
  ({ pid } = await world().api.daemon());
  chat = await Chat.start(world(), "claude");
  await chat.hold("throughout");
});

test("a body is refused by its declared size, before it is sent", async () => {
  const headers = { "content-length": String(2 ** 32), "content-type": "application/json" };
  const reply = await call(world(), `POST /api/sessions/${chat.id}/messages`, { token: ownerToken(world()), headers });
  expect(reply).toMatchObject(refusal(413, /Send less than 8192 KB/));
  expect(await send("long", "x".repeat(1_000_001))).toMatchObject(refusal(400, /text: .*1000000 characters/));
  await expectUnharmed();
});

test("deep nesting is refused, but brackets in text are not", async () => {
  const deep = `{"id":"deep","text":"x","more":${"[".repeat(4e6)}${"]".repeat(4e6)}}`;
  expect(await asOwner(`POST /api/sessions/${chat.id}/messages`, deep)).toMatchObject(refusal(413, /nested more than/));
  expect(await send("brackets", `\\"${"[".repeat(5000)}`)).toMatchObject({ status: 200 });
  await world().api.cancelMessage(chat.id, "brackets");
  await expectUnharmed();
});

test("a line beyond the limit, or one nested without end, costs only itself", async () => {
  const saved = saveConversation(world(), "claude", await world().project(), { prompt: "Before", reply: "One" });
  const [before = "", after = ""] = JSON.stringify(saved.writer.answer("HERE")[0]).split('"HERE"');
  appendFileSync(saved.path, `${before}"${"x".repeat(65 * 2 ** 20)}"${after}\n`);
  appendFileSync(saved.path, `${before}${"[".repeat(1e5)}${"]".repeat(1e5)}${after}\n`);
  saved.add({ prompt: "After", reply: "Two" });
  const { items } = await waitFor("it to be listed", () => world().api.items(saved.id));
  const texts = ["Before", "One", expect.stringContaining("is left out here"), "After", "Two"];
  expect(items).toMatchObject(texts.map((text) => ({ text })));
  await expectUnharmed();
});

test("a full queue refuses the next message, and a client that stops reading is dropped while another goes on", async () => {
  const token = ownerToken(world());
  const reader = await openStream(world(), { token });
  const stalled = new WebSocket(`${world().url.replace("http", "ws")}/api/events`, {
    headers: { authorization: `Bearer ${token}` },
  });
  onTestFinished(() => stalled.terminate());
  const closed = once(stalled, "close");
  await once(stalled, "message");
  stalled.pause();

  const million = "x".repeat(1_000_000);
  for (let round = 0; round < 3; round++) {
    const ids = [0, 1, 2, 3, 4].map((index) => `large-${round}-${index}`);
    for (const id of ids) expect(await send(id, million)).toMatchObject({ status: 200 });
    expect(await send("one more", "x")).toMatchObject(refusal(413, /queue is full.*cancel/));
    for (const id of ids) await world().api.cancelMessage(chat.id, id);
  }
  stalled.resume();
  expect((await closed)[0]).toBe(1006);
  const cancelled = () =>
    reader.frames.filter((frame) => frame.type === "message" && frame.message.state === "cancelled");
  await waitFor("the reader to hear it all", () => cancelled().length === 15);
  expect(reader.frames.map(({ seq }) => seq)).toEqual(reader.frames.map((_, index) => index));
  await expectUnharmed();
});

test("a device that calls in a loop is told to wait, and no other is", async () => {
  const [looping, other] = [await pairDevice(world()), await pairDevice(world())];
  // Sent in one piece, so that they fall into one window on any machine.
  const request = `GET /api/requests HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${looping.token}\r\n\r\n`;
  const socket = connect(world().paths.socket).setEncoding("utf8");
  onTestFinished(() => void socket.destroy());
  let replies = "";
  socket.on("data", (text: string) => (replies += text)).write(request.repeat(LIMITS.calls.max + 1));
  await waitFor("the refusal", () => /More than 2000 calls.*Wait \d+ seconds/.test(replies));
  expect(replies.split("HTTP/1.1 200").length - 1).toBe(LIMITS.calls.max);
  expect(await call(world(), "GET /api/requests", { token: other.token })).toMatchObject({ status: 200 });
});

test("event streams and connections are limited, and the command line still gets through", async () => {
  const token = ownerToken(world());
  const streams = await Promise.all(Array.from({ length: LIMITS.streams }, () => openStream(world(), { token })));
  await expect(openStream(world(), { token })).rejects.toThrow("HTTP 429");
  streams[0]!.send("x".repeat(LIMITS.frameBytes + 1));
  expect(await streams[0]!.closed).toBe(1009);
  await waitFor("room for one more", () => openStream(world(), { token }));

  let isDropped = false;
  for (let count = LIMITS.streams; count <= LIMITS.connections + 10; count++) {
    const socket = connect(Number(new URL(world().url).port), "127.0.0.1");
    onTestFinished(() => void socket.destroy());
    socket.on("error", () => undefined).on("close", () => (isDropped = true));
    await once(socket.resume(), "connect");
  }
  await waitFor("a connection to be dropped", () => isDropped);
  expect(await world().cli(["-A"])).toMatchObject({ code: 0, stdout: expect.stringContaining(chat.id.slice(0, 4)) });
});
