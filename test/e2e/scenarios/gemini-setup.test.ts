// Gemini CLI with settings that change what it draws and which keys it takes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { waitFor } from "../../support/world.ts";

type Setup = { ui?: object; state?: object; keybindings?: object[] };

const QUESTIONS = [
  { header: "Colour", question: "Which colour?", options: ["Red", "Blue"] },
  { header: "Parts", question: "Which parts?", options: ["API", "DB", "UI"], multiple: true },
  { header: "Size", question: "Which size?", options: ["S", "L"] },
  { header: "Name", question: "What name?", options: [] },
];

describe.runIf(IS_FULL)("Gemini CLI", () => {
  const world = sharedWorld({ agents: ["gemini"] });

  function write(name: string, content: object): void {
    world().sandbox.writeFile(join(world().home, ".gemini", name), JSON.stringify(content));
  }

  function setUp({ ui = {}, state = {}, keybindings = [] }: Setup): void {
    write("settings.json", { ...JSON.parse(readFileSync(join(world().home, ".gemini/settings.json"), "utf8")), ui });
    write("state.json", state);
    write("keybindings.json", keybindings);
  }

  /** A stream, a queued message, an approval, an interrupt and a change of mode. */
  async function doMainJob(chat: Chat, name: string): Promise<void> {
    await chat.hold(name);
    const queued = await chat.send(`Two lines.\nrun:touch ${name}`);
    expect(queued.state).toBe("queued");
    world().model.release(name);
    const request = await chat.request("approval");
    expect(request.tool?.input).toBe(`touch ${name}`);
    await world().api.answer(request.id, { option: "allow" });
    await chat.replied("done");
    expect(chat.has(name)).toBe(true);

    await chat.hold(`${name}-cut`);
    await world().api.interrupt(chat.id);
    await chat.until("idle");
    await world().api.configure(chat.id, { permissionMode: "edit" });
    await chat.say("last");
    expect(await chat.session()).toMatchObject({ permissionMode: "edit" });
    expect(await chat.texts("user")).toEqual([`hold:${name}`, queued.text, `hold:${name}-cut`, "say:last"]);
  }

  async function answerQuestions(chat: Chat, told: string): Promise<void> {
    await chat.send(`ask:${JSON.stringify(QUESTIONS)}`);
    const answers = [
      { choices: ["Blue"] },
      { choices: ["API", "UI"] },
      { choices: [], text: "huge" },
      { choices: [], text: "Ada" },
    ];
    await world().api.answer((await chat.request("question")).id, { option: "submit", answers });
    await waitFor("the answers", () =>
      JSON.stringify(world().model.requests.at(-1)?.body).includes(JSON.stringify(told)),
    );
    await chat.until("idle");
  }

  afterEach(async ({ task }) => {
    if (task.result?.state === "fail") return;
    for (const { sessionId } of await world().api.activeSessions()) await world().api.close(sessionId);
  });

  test("in screen-reader mode, takes messages and answers of every kind", async () => {
    setUp({ ui: { accessibility: { screenReader: true } } });
    const chat = await Chat.launch(world(), "gemini", { cwd: await world().project("read", { trusted: false }) });
    const trust = await chat.request("dialog", "Trust folder");
    expect(trust.title).toBe("Do you trust the files in this folder?");
    await world().api.answer(trust.id, { option: "1" });
    await chat.until("idle");
    await doMainJob(chat, "spoken");
    await answerQuestions(
      chat,
      "My answers to your questions:\n- Which colour? Blue\n- Which parts? API, UI\n- Which size? huge\n- What name? Ada",
    );

    await world().api.configure(chat.id, { model: "gemini-2.5-pro", permissionMode: "plan" });
    await chat.send("plan:Do it well");
    await world().api.answer((await chat.request("plan", "Do it well")).id, { option: "approve" });
    await waitFor("the approval", () => world().model.requests.at(-1)?.prompts.at(-1)?.includes("I approve the plan"));
    expect((await chat.until("idle")).permissionMode).toBe("ask");
    await chat.send("write:denied.txt");
    const edit = await chat.request("approval");
    expect(edit.tool?.diff).toContain("+hello");
    await world().api.answer(edit.id, { option: "deny" });
    await chat.say("after the denial");
    expect([chat.has("denied.txt"), (await chat.session()).model]).toEqual([false, "gemini-2.5-pro"]);
  });

  test("in the alternate screen, with no title and no spinner, and with other keys", async () => {
    setUp({
      ui: { useAlternateBuffer: true, hideWindowTitle: true, showSpinner: false, collapseDrawerDuringApproval: false },
      keybindings: [
        { command: "-input.submit", key: "enter" },
        { command: "input.newline", key: "enter" },
        { command: "-input.newline", key: "ctrl+enter" },
        { command: "input.submit", key: "ctrl+enter" },
        { command: "-app.cycleApprovalMode", key: "shift+tab" },
        { command: "app.cycleApprovalMode", key: "alt+p" },
      ],
    });
    const chat = await Chat.start(world(), "gemini");
    await doMainJob(chat, "rebound");
    await answerQuestions(chat, JSON.stringify({ answers: { 0: "Blue", 1: "API, UI", 2: "huge", 3: "Ada" } }));
  });

  test("in its minimal layout", async () => {
    setUp({ state: { focusUiEnabled: true } });
    await doMainJob(await Chat.start(world(), "gemini"), "minimal");
  });

  test("is idle after its first reply, though a resize then has cost it the change of its title", async () => {
    setUp({});
    const chat = await Chat.launch(world(), "gemini", { prompt: "say:first reply" });
    await waitFor("the reply", async () => (await world().tmux.screens()).join().includes("✦ first reply"));
    await world().tmux.run(["resize-window", "-x", "80", "-y", "23"]);
    await chat.replied("first reply");
    // The resize loses the title most of the time. This makes sure.
    await world().tmux.run(["select-pane", "-T", "✦  Working… (lost)"]);
    await world().tmux.run(["resize-window", "-y", "24"]);
    await chat.until("busy");
    await chat.say("second reply");
  });

  test("goes on with a saved conversation after the restart that trusting its folder brings", async () => {
    setUp({});
    const chat = await Chat.start(world(), "gemini");
    await chat.say("before the trust");
    const { conversationId } = await chat.session();
    await chat.close();
    write("trustedFolders.json", {});
    await chat.send("say:after the trust");
    await world().api.answer((await chat.request("dialog", "Trust folder")).id, { option: "1" });
    await chat.replied("after the trust");
    const prompts = ["say:before the trust", "say:after the trust"];
    expect([chat.modelSaw("say:after the trust"), await chat.texts("user")]).toEqual([prompts, prompts]);
    await chat.close();
    await world().api.history("indexed");
    const sessions = (await world().api.sessions()).sessions.filter(({ cwd }) => cwd === chat.cwd);
    expect(sessions.map((session) => [session.sessionId, session.conversationId])).toEqual([[chat.id, conversationId]]);
  });
});
