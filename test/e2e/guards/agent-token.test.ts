import { randomUUID } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import type { Api } from "../../../src/clients/api/api.ts";
import { shellQuote } from "../../../src/platform/programs.ts";
import { Chat } from "../../support/chat.ts";
import { closeAll } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { call, launchFiles } from "../../support/wire.ts";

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
