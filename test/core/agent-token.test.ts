// What the token of a launch can do.
import { expect, test } from "vitest";
import { tokenPath } from "../../src/core/sessions/launch-files.ts";
import { CLOSE_REVOKED } from "../../src/protocol/events.ts";
import { refusal } from "../support/commands.ts";
import { openStream } from "../support/wire.ts";
import { ABLE } from "./support/adapters.ts";
import { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const FORBIDDEN = { code: "forbidden" };

async function launch() {
  const rig = await ServedRig.create({ config: { defaultAdapter: ABLE } });
  const chat = await rig.start({ adapter: ABLE, permissionMode: "ask" });
  const token = rig.tokenOf(chat);
  return { rig, chat, token, api: rig.apiWith(token) };
}

test("it neither sees nor speaks for another session", async () => {
  const { rig, chat, token, api } = await launch();
  const other = await rig.start();
  const stream = await openStream(rig, { token });
  stream.send({ type: "watch", sessionIds: [other.id] });
  stream.send({ type: "terminal", sessionId: other.id });
  const message = await other.send("#ask", "asking");
  await other.request();

  for (const id of [other.id, other.session.conversationId!]) {
    const attempts = [
      () => api.session(id),
      () => api.items(id),
      () => api.message(id, message.id),
      () => api.send(id, { id: "1", text: "no" }),
      () => api.interrupt(id),
      () => api.close(id),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(FORBIDDEN);
  }
  expect(await api.requests()).toEqual([]);
  expect((await api.activeSessions()).map(({ sessionId }) => sessionId)).toEqual([chat.id]);
  await rig.api.close(chat.id);
  await stream.closed;
  expect(JSON.stringify(stream.frames)).toContain(chat.id);
  expect(JSON.stringify(stream.frames)).not.toContain(other.id);
});

test("it reaches a session that it started, which has no more rights than it has", async () => {
  const { rig, api } = await launch();
  const cwd = rig.project.root;
  for (const more of [{ permissionMode: "edit" }, { agentArgs: ["--ask-nothing"] }])
    await expect(api.start({ cwd, ...more })).rejects.toMatchObject(FORBIDDEN);
  const child = new Chat(rig, (await api.start({ cwd })).sessionId);
  await api.send(child.id, { id: "1", text: "#ask #write:child=made" });
  const request = await child.request();
  await expect(api.answer(request.id, { option: "allow" })).rejects.toMatchObject(FORBIDDEN);
  await expect(api.pressKeys(child.id, { keys: ["Enter"] })).rejects.toMatchObject(FORBIDDEN);
  await expect(api.configure(child.id, { permissionMode: "yolo" })).rejects.toMatchObject(FORBIDDEN);
  await api.close(child.id);
  expect(rig.project.has("child")).toBe(false);
});

test("it cannot send a command: its slash stays text", async () => {
  const { rig, chat, api } = await launch();
  const { conversationId } = chat.session;
  await expect(api.send(chat.id, { id: "1", text: "/clear", as: "command" })).rejects.toMatchObject(FORBIDDEN);
  await api.send(chat.id, { id: "2", text: "/clear" });
  expect(await chat.outcomeOf("2")).toMatchObject({ outcome: "completed" });
  expect(rig.prompts.at(-1)).toContain("/clear");
  expect(chat.session).toMatchObject({ conversationId });
});

test("it ends with its launch, and does not come back with a resume", async () => {
  const { rig, chat, token, api } = await launch();
  const env = { CODETAP_LAUNCH: tokenPath(chat.agent.launch.folder) };
  const stream = await openStream(rig, { token });
  await rig.api.close(chat.id);
  expect(await stream.closed).toBe(CLOSE_REVOKED);
  await rig.api.resume({ sessionId: chat.id });
  await expect(api.session(chat.id)).rejects.toMatchObject({ code: "unauthorized" });
  // A shell that the agent left behind does not fall back on the owner's token.
  expect(await refusal(rig, 1, ["pair"], { env })).toContain("session that has ended");
});
