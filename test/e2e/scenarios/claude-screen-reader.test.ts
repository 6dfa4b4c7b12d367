// Claude Code in screen-reader mode, where it draws flat text.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/wait.ts";

const TALL = Array.from({ length: 70 }, (_, index) => `line ${index}`).join("\n");
const world = sharedWorld({ agents: ["claude"], env: { CLAUDE_AX_SCREEN_READER: "1" } });

test("a dialog, a message, an approval and Stop all work", async () => {
  const { api, tmux } = world();
  const chat = await Chat.launch(world(), "claude", { cwd: await world().project("new", { trusted: false }) });
  const trust = await chat.request("dialog", "Yes, I trust");
  expect(trust.options.map(({ label }) => label)).toEqual(["Yes, I trust this folder", "No, exit", "Close"]);
  await api.answer(trust.id, { option: "1" });
  await chat.say("hello");
  expect((await tmux.screens()).join()).toContain("claude: hello");

  await chat.send("run:touch allowed");
  await api.answer((await chat.request("approval")).id, { option: "allow" });
  await chat.replied("done");
  expect(chat.has("allowed")).toBe(true);

  await chat.hold("long");
  await api.interrupt(chat.id);
  await chat.until("idle");
  await chat.say("after");
  expect(await chat.texts("user")).toEqual(["say:hello", "run:touch allowed", "hold:long", "say:after"]);
  await chat.close();
});

test.runIf(IS_FULL)("so do a text taller than the pane, a draft, the pickers and a subagent's approval", async () => {
  const { api, model, home } = world();
  const settings = (): string => readFileSync(join(home, ".claude", "settings.json"), "utf8");
  const before = settings();
  const cwd = await world().project("trusted for once", { trusted: false });
  const chat = await Chat.start(world(), "claude", { cwd, trust: true });
  // Stopped before any reply, it comes back to the composer.
  await chat.send(`${TALL}\nmute:tall`);
  await waitFor("the model to get it", () => chat.modelSaw(`${TALL}\nmute:tall`));
  await api.interrupt(chat.id);
  await chat.say("short");
  expect(model.requests.at(-1)?.prompts.at(-1)?.trim()).toBe("say:short");

  await api.configure(chat.id, { model: "sonnet", effort: "low", permissionMode: "edit" });
  await chat.sessionWhere("the change", (now) => now.model?.includes("sonnet") && now.effort === "low");
  expect([(await chat.session()).permissionMode, settings()]).toEqual(["edit", before]);
  await api.configure(chat.id, { permissionMode: "ask" });

  const desk = await world().desk(["attach", chat.id]);
  await desk.waitFor("claude: short");
  await desk.paste("my draft");
  await desk.waitFor("my draft");
  await chat.say("past the draft");
  expect(chat.modelSaw("say:past the draft")).toBeDefined();
  await desk.waitFor("my draft");
  await desk.press("C-c");

  await chat.send("sub:run:touch child");
  await desk.waitFor("1. Yes");
  await api.answer((await chat.request("approval", "touch child")).id, { option: "allow" });
  await waitFor("the subagent's command to run", () => chat.has("child"));
  await chat.close();
});

test.runIf(IS_FULL)("the setting does the same as the variable", async () => {
  const own = await testWorld({ agents: ["claude"] });
  const settings = { permissions: { defaultMode: "default" }, axScreenReader: true };
  own.sandbox.writeFile(join(own.home, ".claude", "settings.json"), JSON.stringify(settings));
  await (await Chat.start(own, "claude")).say("hello");
  expect((await own.tmux.screens()).join()).toContain("claude: hello");
});
