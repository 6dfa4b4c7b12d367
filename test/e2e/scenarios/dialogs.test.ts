import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readText } from "../../../src/platform/files.ts";
import { IS_FULL, variants } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { testWorld } from "../../support/test-world.ts";
import { type AgentId, waitFor, type World } from "../../support/world.ts";

const TRUST_FILES = { claude: ".claude.json", codex: ".codex/config.toml", gemini: ".gemini/trustedFolders.json" };

eachAgent(({ agent, world }) => {
  function isTrusted(cwd: string): boolean {
    const text = readFileSync(join(world().home, TRUST_FILES[agent]), "utf8");
    // This file lists every folder that the agent has seen.
    if (TRUST_FILES[agent] === ".claude.json") return JSON.parse(text).projects?.[cwd]?.hasTrustDialogAccepted === true;
    return text.includes(cwd);
  }

  test("new-folder: trust is a request, nothing is stored unasked, and the prompt goes once, afterwards", async () => {
    const cwd = await world().project("never-seen", { trusted: false });
    const chat = await Chat.launch(world(), agent, { cwd, prompt: "say:trusted now", permissionMode: "edit" });
    const request = await chat.request("dialog", "rust");
    expect(request.title).toMatch(/trust.*folder\?/i);
    expect((await chat.session()).state).toBe("waiting");
    await chat.message({ id: "first" }, "queued", "request");
    expect([isTrusted(cwd), world().model.requests]).toEqual([false, []]);

    const option = request.options.find(({ label }) => /^(Yes, I trust|Trust and continue|Trust folder)/.test(label));
    await world().api.answer(request.id, { option: option!.id });
    await chat.replied("trusted now");
    expect(world().model.requests.map(({ prompts }) => prompts)).toEqual([["say:trusted now"]]);
    expect(isTrusted(cwd)).toBe(true);
    expect((await chat.session()).permissionMode).toBe("edit");
  });

  test("a folder that the user trusts at launch raises no request", async () => {
    const cwd = await world().project("vouched-for", { trusted: false });
    const chat = await Chat.launch(world(), agent, { cwd, prompt: "say:no dialog", trust: true });
    await chat.replied("no dialog");
    expect(isTrusted(cwd)).toBe(FACTS[agent].savesTrust === true);
  });

  test("new-folder: with no credential the user hears how to sign in, and nothing is typed or stored", async () => {
    const signedOut = await testWorld({ agents: [agent], env: { ANTHROPIC_API_KEY: "", GEMINI_API_KEY: "" } });
    const cwd = await signedOut.project();
    const codexConfig = join(signedOut.home, ".codex/config.toml");
    signedOut.sandbox.writeFile(
      codexConfig,
      readFileSync(codexConfig, "utf8").replace('model_provider = "scripted"', ""),
    );
    const chat = await Chat.launch(signedOut, agent, { cwd, prompt: "say:not-a-key" });
    const request = await chat.request("dialog", "sign in");
    expect(request).toMatchObject({
      options: expect.not.arrayContaining([expect.objectContaining({ label: expect.stringContaining("Google") })]),
    });
    expect(request.text).toMatch(/terminal|login/i);
    await chat.message({ id: "first" }, "queued", "request");
    expect((await signedOut.tmux.screens()).join()).not.toContain("not-a-key");
    await chat.close();
    expect(credentialFiles(signedOut)).toEqual([]);
    expect(readText(join(signedOut.codetapHome, "daemon.log"))).not.toMatch(/API Key|ChatGPT|login/i);
    await chat.message({ id: "first" }, "queued", "waits for you");
  });
});

/** With a wrapper that asks something of its own before it starts the agent's UI. */
async function behindAGate(agent: AgentId): Promise<World> {
  const world = await testWorld({ agents: [agent], config: { adapters: { [agent]: { binary: "~/asks-first" } } } });
  const script = `#!/bin/sh\ncase "$*" in *--session-id*|*--remote*) echo "Speak, friend:"; read word; echo "$word" > "$HOME/typed" ;; esac\nexec ${agent} "$@"\n`;
  world.sandbox.writeFile(join(world.home, "asks-first"), script, 0o755);
  return world;
}

test.each(variants(["claude", "gemini"]))(
  "%s: a screen that nobody knows gets no typing, and shows as waiting with its text",
  async (agent) => {
    const world = await behindAGate(agent);
    const chat = await Chat.launch(world, agent, { prompt: "say:past the gate" });
    expect(await chat.request("dialog", "Speak, friend:")).toMatchObject({ options: [{ id: "close" }] });
    expect((await chat.session()).state).toBe("waiting");
    await world.api.pressKeys(chat.id, { text: "mellon", keys: ["Enter"] });
    await chat.replied("past the gate");
    expect(readText(join(world.home, "typed"))).toBe("mellon\n");
  },
);

test("a screen that nobody knows gets no typing, and does not hold up a Codex whose server is ready", async () => {
  const world = await behindAGate("codex");
  const chat = await Chat.launch(world, "codex", { prompt: "say:around the gate" });
  await chat.replied("around the gate");
  expect([await chat.requests(), readText(join(world.home, "typed"))]).toEqual([[], undefined]);
  expect((await world.tmux.screens()).join()).toContain("Speak, friend:");
});

test("Claude Code's question about an API key is a request that shows no part of the key", async () => {
  const world = await testWorld({
    agents: ["claude"],
    env: { ANTHROPIC_API_KEY: "sk-ant-made-up-77777777777777777777" },
  });
  const chat = await Chat.launch(world, "claude", { prompt: "say:with the key" });
  const request = await chat.request("dialog", "API key");
  expect(JSON.stringify(request)).not.toContain("7777777");
  await world.api.answer(request.id, { option: request.options.find(({ label }) => label === "Yes")!.id });
  await chat.replied("with the key");
});

test.runIf(IS_FULL)("Gemini CLI's dialog for a model that is not there has buttons", async () => {
  const world = await testWorld({ agents: ["gemini"] });
  const chat = await Chat.launch(world, "gemini", { prompt: "fail:404", model: "flash" });
  const request = await chat.request("dialog", "Stop");
  await world.api.answer(request.id, { option: request.options.find(({ label }) => label === "Stop")!.id });
  await chat.sessionWhere("the failure", ({ lastTurn }) => lastTurn?.outcome === "failed");
  await chat.say("on we go");
});

test("Codex's offer of an update has buttons, and the first prompt waits for the answer", async () => {
  const world = await testWorld({ agents: ["codex"] });
  const config = join(world.home, ".codex/config.toml");
  world.sandbox.writeFile(config, readFileSync(config, "utf8").replace("check_for_update_on_startup = false", ""));
  const checked = { latest_version: "9.0.0", last_checked_at: new Date().toISOString() };
  world.sandbox.writeFile(join(world.home, ".codex/version.json"), JSON.stringify(checked));
  const chat = await Chat.launch(world, "codex", { prompt: "say:not now" });
  const request = await chat.request("dialog", "Update available");
  expect(world.model.requests).toEqual([]);
  await world.api.answer(request.id, { option: request.options.find(({ label }) => label === "Skip")!.id });
  await waitFor("the reply", async () => (await chat.texts("assistant")).includes("not now"));
});

function credentialFiles({ home }: World): string[] {
  return [".claude", ".codex", ".gemini"]
    .flatMap((folder) => readdirSync(join(home, folder)))
    .filter((name) => /cred|auth\.json/.test(name));
}
