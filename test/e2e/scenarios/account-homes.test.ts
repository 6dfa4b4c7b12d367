// An account's home: signing in, agents that are started there by hand, and what is left of it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Account } from "../../../src/protocol/account.ts";
import type { Check } from "../../../src/protocol/machine.ts";
import type { UsageReport } from "../../../src/protocol/usage.ts";
import { addAccount, keyOf, keysFor, modelAddress } from "../../support/accounts.ts";
import { Chat } from "../../support/chat.ts";
import { json, newChat, printed, refusal } from "../../support/commands.ts";
import { agentSettings } from "../../support/homes.ts";
import { userHookRuns } from "../../support/lived-in.ts";
import { freePort } from "../../support/ports.ts";
import { testWorld } from "../../support/test-world.ts";
import { type AgentId, waitFor, type World } from "../../support/world.ts";

/** An agent that is signed in may call its vendor beside the model, and such a call must end on this machine. */
async function offlineWorld(agent: AgentId, livedIn = false): Promise<World> {
  const proxy = `http://127.0.0.1:${await freePort()}`;
  return testWorld({ agents: [agent], livedIn, env: { HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1" } });
}

test("a new account is not signed in by the profile's key, and says how to sign in", async () => {
  const world = await testWorld();
  for (const adapter of ["claude", "codex", "gemini"]) {
    expect(await json<Account>(world, ["accounts", "add", "work", "--adapter", adapter])).toMatchObject({
      signedIn: false,
      fix: expect.stringContaining(`codetap accounts login work --adapter ${adapter}`),
    });
  }
  const checks = JSON.parse((await world.cli(["doctor", "--json"])).stdout) as Check[];
  expect(checks.filter(({ status }) => status === "fault").map(({ name }) => name)).toEqual(
    ["Claude Code", "Codex", "Gemini CLI"].map((name) => `${name} (work) sign-in`),
  );
  const task = ["task", "new", "--adapter", "codex", "--account", "work", "Go"];
  expect(await refusal(world, 1, task, { cwd: await world.project() })).toContain("accounts login work");
  expect(await refusal(world, 2, ["accounts", "remove", "work"])).toContain("--adapter");
});

test("Gemini CLI signs in at the terminal, and its stored key wins over the profile's and a project's", async () => {
  const world = await offlineWorld("gemini");
  const cwd = await world.project();
  const settings = agentSettings(world.home);
  const env = modelAddress(world, "gemini");
  world.sandbox.writeFile(world.paths.config, JSON.stringify({ accounts: { gemini: { work: { env } } } }));
  const desk = await world.desk(["accounts", "login", "work"], { cwd });
  await desk.waitFor("How would you like to authenticate");
  await desk.press("2");
  await desk.waitFor("Enter Gemini API Key");
  // The dialog is drawn before it takes keys, so the made-up key is as many letters as it took.
  await waitFor("the field to take keys", async () => {
    await desk.type("x");
    return !(await desk.screen()).includes("Paste your API key");
  });
  await waitFor("the key to be taken", async () => {
    await desk.press("Enter");
    return (await desk.screen()).includes("Type your message");
  });
  await desk.submit("/quit ");
  await desk.waitFor("Signed in. To use it");

  world.sandbox.writeFile(join(cwd, ".env"), "GEMINI_API_KEY=dotenv\n");
  await (await newChat(world, ["--account", "work"], { cwd })).say("stored");
  expect(keysFor(world, "say:stored")).toEqual([expect.stringMatching(/^x+$/)]);
  expect(agentSettings(world.home)).toEqual(settings);
  world.sandbox.writeFile(join(world.home, ".gemini/.env"), "GEMINI_API_KEY=usual\n");
  expect(await refusal(world, 1, ["new", "--account", "work"], { cwd })).toContain("would use the key in");
});

test("at a terminal, `add` opens the agent's sign-in, or asks for a variable without showing it", async () => {
  const world = await offlineWorld("gemini");
  const asking = await world.desk(["accounts", "add", "keyed", "--adapter", "gemini", "--env", "GEMINI_API_KEY"]);
  await asking.waitFor("GEMINI_API_KEY (not shown");
  await asking.type(keyOf("keyed"));
  await asking.press("Enter");
  expect(await asking.waitFor("Signed in")).not.toContain(keyOf("keyed"));
  expect(readFileSync(join(world.paths.accounts, "accounts.json"), "utf8")).toContain(keyOf("keyed"));
  const signing = await world.desk(["accounts", "add", "work", "--adapter", "gemini"]);
  expect(await signing.waitFor("How would you like to authenticate")).not.toContain("Existing API key");
});

test("Codex uses an account's sign-in or OpenAI key, and not the user's provider, but runs their trusted hooks", async () => {
  const world = await offlineWorld("codex", true);
  const cwd = await world.project();
  const config = join(world.home, ".codex/config.toml");
  const plainBodies = readFileSync(config, "utf8").replace(
    "[features]",
    "[features]\nenable_request_compression = false",
  );
  world.sandbox.writeFile(config, `openai_base_url = "${world.model.url}/v1"\n${plainBodies}`);
  await world.api.accounts.add({ name: "keyed", adapter: "codex", env: { OPENAI_API_KEY: keyOf("keyed") } });
  const { home } = await world.api.accounts.add({ name: "own", adapter: "codex" });
  await world.sandbox.output(["codex", "login", "--with-api-key"], { env: { CODEX_HOME: home }, input: keyOf("own") });
  expect(await json(world, ["accounts"])).toMatchObject([{ signedIn: true }, { signedIn: true }]);
  for (const name of ["keyed", "own"]) {
    await (await newChat(world, ["--account", name], { cwd })).say(name);
    expect(keysFor(world, `say:${name}`)).toEqual([keyOf(name)]);
  }
  expect(userHookRuns(world.home, "codex")).toBe(2);
});

test("Claude Code uses the sign-in in an account's home, also by hand, and `uninstall` names that home", async () => {
  const world = await offlineWorld("claude");
  const cwd = await world.project();
  const address = modelAddress(world, "claude");
  const { home } = await world.api.accounts.add({ name: "work", adapter: "claude", env: address });
  const accessToken = "sk-ant-oat01-made-up-work";
  const claudeAiOauth = { accessToken, refreshToken: "none", expiresAt: 9e12, scopes: ["user:inference"] };
  world.sandbox.writeFile(join(home, ".credentials.json"), JSON.stringify({ claudeAiOauth }));
  expect(await json(world, ["accounts"])).toMatchObject([{ signedIn: true }]);
  const env = { CLAUDE_CONFIG_DIR: home, ANTHROPIC_API_KEY: "" };
  await world.sandbox.output(["claude", "-p", "say:marmot"], { cwd, env });
  const found = await waitFor("the search", async () => (await world.api.sessions({ q: "marmot" })).sessions[0]);
  expect(found.account).toBe("work");
  expect((await json<UsageReport>(world, ["usage"])).days).not.toEqual([]);
  const chat = new Chat(world, found.sessionId, cwd);
  await chat.say("again");
  expect(keysFor(world, "say:again")).toEqual([accessToken]);
  await chat.close();

  await printed(world, ["hooks", "install"]);
  const desk = await world.terminal(["claude"], { cwd, env });
  expect(await waitFor("the guest", async () => (await world.api.activeSessions())[0])).toMatchObject({
    byHand: true,
    account: "work",
  });
  await desk.close();

  await addAccount(world, "claude", "unused");
  await printed(world, ["accounts", "remove", "work"]);
  expect(await json(world, ["uninstall"])).toMatchObject({ accounts: [{ name: "work", adapter: "claude", home }] });
  expect(await printed(world, ["uninstall"])).toContain(home);
});
