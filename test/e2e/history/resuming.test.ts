import fs from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import type { Session } from "../../../src/protocol/session.ts";
import { READY } from "../../support/agents.ts";
import type { AgentId } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { saveConversation } from "../../support/history.ts";
import { waitFor } from "../../support/world.ts";

/** The path and the text of a conversation that its agent has archived, or keeps in an old form. */
const PUT_AWAY: Partial<Record<AgentId, (path: string, text: string, home: string) => [string, string]>> = {
  codex: (path, text, home) => [join(home, ".codex/archived_sessions", basename(path)), text],
  gemini(path, text) {
    const [header, ...records] = text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    return [path.slice(0, -1), JSON.stringify({ ...header, messages: records.filter((record) => record.id) }, null, 2)];
  },
};

eachAgent(({ agent, world, start }) => {
  /** Codex resumes a thread on the provider that its first line names. */
  async function savedEarlier(): Promise<{ id: string; cwd: string; path: string }> {
    const saved = saveConversation(world(), agent, await world().project(), {
      prompt: "From long ago",
      reply: "Indeed",
    });
    fs.writeFileSync(saved.path, fs.readFileSync(saved.path, "utf8").replace('"openai"', '"scripted"'));
    return saved;
  }

  test("begun-elsewhere: it is listed under its project, found by its words, and goes on with its history", async () => {
    const cwd = await world().project();
    const desk = await world().terminal([agent], { cwd });
    await desk.waitFor(READY[agent]);
    await desk.submit("say:begun at the desk");
    const session = await waitFor("its reply to be found", async () => {
      const [found] = await json<Session[]>(world(), ["history", "--here", "begun", "desk"], { cwd });
      return found && (await world().api.items(found.sessionId)).items.length === 2 && found;
    });
    expect(session).toMatchObject({ adapter: agent, cwd, state: "saved", firstPrompt: "say:begun at the desk" });
    expect(await printed(world(), ["show", session.conversationId!.slice(0, 13)])).toMatch(/^begun at the desk$/m);
    await desk.close();

    await waitFor("the desk's agent to have gone", () => printed(world(), ["--continue"], { cwd }));
    const chat = new Chat(world(), session.sessionId, cwd);
    await chat.say("carried on");
    expect(chat.modelSaw("say:carried on")).toEqual(["say:begun at the desk", "say:carried on"]);
    await chat.close();
    await world().api.history("indexed");
    expect((await world().api.sessions({ cwd, q: "carried" })).sessions).toMatchObject([
      { sessionId: session.sessionId },
    ]);
  });

  test("sending resumes it in its own folder, also one that the agent has archived or kept in an old form", async () => {
    const { id, cwd, path } = await savedEarlier();
    const other = PUT_AWAY[agent]?.(path, fs.readFileSync(path, "utf8"), world().home);
    if (other) {
      world().sandbox.writeFile(...other);
      fs.rmSync(path);
    }
    const chat = new Chat(world(), (await waitFor("it to be listed", () => world().api.session(id))).sessionId, cwd);
    await chat.say("awake");
    expect(chat.modelSaw("say:awake")).toEqual(["From long ago", "say:awake"]);
    expect(await chat.session()).toMatchObject({ cwd, conversationId: id });
    expect(await chat.texts("assistant")).toEqual(["Indeed", "awake"]);
    await chat.close();
    await world().api.history("listed");
    expect((await world().api.sessions({ cwd })).sessions).toMatchObject([{ sessionId: chat.id }]);
  });

  test("one whose folder is gone goes on in another", async () => {
    const saved = await savedEarlier();
    fs.rmSync(saved.cwd, { recursive: true });
    const cwd = await world().project();
    await waitFor("it to be listed", () => world().api.session(saved.id));
    // The conversation is in the usual home, whatever this shell says.
    const env = Object.fromEntries(
      ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"].map((name) => [name, join(cwd, "elsewhere")]),
    );
    const { sessionId } = await json<Session>(world(), ["--resume", saved.id, "--here"], { cwd, env });
    const chat = new Chat(world(), sessionId, cwd);
    await chat.say("moved");
    expect(chat.modelSaw("say:moved")).toEqual(["From long ago", "say:moved"]);
    expect(await chat.texts("assistant")).toEqual(["Indeed", "moved"]);
    await chat.send("run:touch here");
    await world().api.answer((await chat.request("approval")).id, { option: "allow" });
    await waitFor("the command to run in the new folder", () => chat.has("here"));
    await chat.close();
    await world().api.history("indexed");
    expect((await world().api.sessions({ q: "long ago moved", cwd })).sessions).toMatchObject([{ sessionId, cwd }]);
  });

  test("a subagent's steps open from its call, and it is not listed by itself", async () => {
    const chat = await start({ permissionMode: "edit" });
    await chat.send("sub:say:from below");
    await waitFor("the subagent's reply", async () => {
      for (const { id } of await chat.requests()) await world().api.answer(id, { option: "allow" });
      const call = (await chat.items()).find(
        (item) => item.kind === "tool" && item.category === "subagent" && item.place,
      );
      const { items } = await world().api.subagentItems(chat.id, call!.place!);
      // Gemini CLI's subagents answer with a tool call.
      return items.some((item) => item.kind !== "user" && JSON.stringify(item).includes("from below"));
    });
    await world().api.history("listed");
    expect((await world().api.sessions({ cwd: chat.cwd })).total).toBe(1);
  });
});
