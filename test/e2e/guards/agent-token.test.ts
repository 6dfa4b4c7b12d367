import { randomUUID } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import type { Api } from "../../../src/clients/api/api.ts";
import { shellQuote } from "../../../src/platform/programs.ts";
import { CLOSE_REVOKED } from "../../../src/protocol/events.ts";
import { Chat } from "../../support/chat.ts";
import { closeAll, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { call, launchFiles, openStream } from "../../support/wire.ts";

const FORBIDDEN = { code: "forbidden" };

eachAgent(({ world, start }) => {
  test("from its own shell, the agent cannot answer, pair, raise a mode or stop CodeTap", async () => {
    const chat = await start({ permissionMode: "ask" });
    await chat.send("run:sh commands.sh > results");
    const { id } = await chat.request("approval");
    const refused = [`answer ${id} allow`, "pair", "", "new --mode yolo", "new --trust", "devices", "stop --all"];
    const codetap = world().codetap.map(shellQuote).join(" ");
    const lines = [...refused, "-A"].map((args) => `said=$(${codetap} ${args} 2>&1); echo "$? $said"`);
    world().sandbox.writeFile(join(chat.cwd, "commands.sh"), lines.join("\n"));
    await world().api.answer(id, { option: "allow" });
    await chat.tool("commands.sh");

    expect(readFileSync(join(chat.cwd, "results"), "utf8").trimEnd().split("\n")).toEqual([
      ...refused.map(() => expect.stringMatching(/^1 codetap: An agent cannot /)),
      expect.stringMatching(`^0 ${chat.id.slice(0, 8)}`),
    ]);
    expect(await world().api.activeSessions()).toHaveLength(1);
  });
});

describe("a launch's token", () => {
  const world = sharedWorld({ agents: ["claude"] });
  afterEach(() => closeAll(world()));

  async function launch(): Promise<{ chat: Chat; file: string; token: string; api: Api }> {
    const before = launchFiles(world());
    const chat = await Chat.start(world(), "claude");
    const file = launchFiles(world()).find((other) => !before.includes(other))!;
    const token = readFileSync(file, "utf8");
    return { chat, file, token, api: world().apiWith(token) };
  }

  test("neither sees nor speaks for another session", async () => {
    const [{ chat, token, api }, other] = [await launch(), await Chat.start(world(), "claude")];
    const stream = await openStream(world(), { token });
    stream.send({ type: "watch", sessionIds: [other.id] });
    stream.send({ type: "terminal", sessionId: other.id });
    const message = await other.send("run:touch other");
    await other.request("approval");

    for (const id of [other.id, (await other.session()).conversationId!]) {
      const attempts = [
        () => api.session(id),
        () => api.items(id),
        () => api.message(id, message.id),
        () => api.send(id, { id: "1", text: "say:no" }),
        () => api.interrupt(id),
        () => api.close(id),
      ];
      for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(FORBIDDEN);
    }
    expect(await api.requests()).toEqual([]);
    expect((await api.activeSessions()).map(({ sessionId }) => sessionId)).toEqual([chat.id]);
    await chat.close();
    await stream.closed;
    expect(JSON.stringify(stream.frames)).toContain(chat.id);
    expect(JSON.stringify(stream.frames)).not.toContain(other.id);
  });

  test("reaches a session that it started, which has no more rights than it has", async () => {
    const { chat, api } = await launch();
    for (const more of [{ permissionMode: "acceptEdits" }, { agentArgs: ["--dangerously-skip-permissions"] }]) {
      await expect(api.start({ cwd: chat.cwd, ...more })).rejects.toMatchObject(FORBIDDEN);
    }
    const child = new Chat(world(), (await api.start({ cwd: chat.cwd })).sessionId, chat.cwd);
    await api.send(child.id, { id: "1", text: "run:touch child" });
    const request = await child.request("approval");
    await expect(api.answer(request.id, { option: "allow" })).rejects.toMatchObject(FORBIDDEN);
    await expect(api.pressKeys(child.id, { keys: ["Enter"] })).rejects.toMatchObject(FORBIDDEN);
    await expect(api.configure(child.id, { permissionMode: "yolo" })).rejects.toMatchObject(FORBIDDEN);
    await api.close(child.id);
    expect(child.has("child")).toBe(false);
  });

  test("cannot send a command: its slash stays text", async () => {
    const { chat, api } = await launch();
    const { conversationId } = await chat.session();
    await expect(api.send(chat.id, { id: "1", text: "/clear", as: "command" })).rejects.toMatchObject(FORBIDDEN);
    await api.send(chat.id, { id: "2", text: "/clear" });
    await chat.replied("ok");
    expect(world().model.requests.at(-1)?.prompts.at(-1)).toContain("/clear");
    expect(await chat.session()).toMatchObject({ conversationId });
  });

  test("ends with its launch, and does not come back with a resume", async () => {
    const { chat, file, token, api } = await launch();
    const stream = await openStream(world(), { token });
    await chat.close();
    expect(await stream.closed).toBe(CLOSE_REVOKED);
    await world().api.resume({ sessionId: chat.id });
    await expect(api.session(chat.id)).rejects.toMatchObject({ code: "unauthorized" });
    // A shell that the agent left behind does not fall back on the owner's token.
    expect(await refusal(world(), 1, ["pair"], { env: { CODETAP_LAUNCH: file } })).toContain("session that has ended");
  });

  test("is what makes a hook count: one from an ended launch is ignored, in silence", async () => {
    const [ended, live] = [await launch(), await launch()];
    const copy = join(world().home, "ended-launch");
    cpSync(dirname(ended.file), copy, { recursive: true });
    await ended.chat.close();
    const input = JSON.stringify({
      session_id: (await live.chat.session()).conversationId,
      hook_event_name: "PermissionRequest",
      tool_name: "Bash",
      tool_input: { command: "true" },
      cwd: live.chat.cwd,
    });
    const hook = await world().sandbox.run(["/bin/sh", join(copy, "hook"), "PermissionRequest", "wait"], { input });
    expect(hook).toEqual({ code: 0, stdout: "", stderr: "" });
    const headers = { "content-type": "text/plain" };
    const options = { via: "socket", body: input, headers, token: randomUUID() } as const;
    expect((await call(world(), "POST /api/hooks/PermissionRequest", options)).status).toBe(401);
    expect(await world().api.requests()).toEqual([]);
  });
});
