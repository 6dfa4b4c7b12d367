import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { providerFor } from "../../../src/agents/codex/accounts.ts";
import { followSettings, linkEntries, serversWithoutSecrets } from "../../../src/agents/shared/sharing.ts";
import type { Env } from "../../../src/platform/home.ts";
import { scratchFolder } from "../scratch.ts";

test("followed settings take the user's changes and removals, and keep what the account changed or added", () => {
  const path = join(scratchFolder(), "settings.json");
  const read = (): object => JSON.parse(fs.readFileSync(path, "utf8")) as object;
  followSettings(path, { ui: { theme: "dark", vim: true }, hooks: { stop: ["a"] }, model: "one" });
  fs.writeFileSync(path, JSON.stringify({ ...read(), ui: { theme: "light", vim: true }, auth: "own" }));
  followSettings(path, { ui: { theme: "dark", vim: false }, model: "two" });
  expect(read()).toEqual({ ui: { theme: "light", vim: false }, model: "two", auth: "own" });
});

test("an MCP server whose entry may hold a credential is not copied", () => {
  const harmless = {
    plain: { command: "npx", args: ["-y", "@playwright/mcp"] },
    byReference: { url: "https://example.test/mcp", headers: { Authorization: "Bearer ${MY_TOKEN}" } },
  };
  const others = {
    env: { command: "x", env: { A: "literal" } },
    argument: { command: "x", args: ["--api-key", "abc"] },
    password: { command: "x", args: ["postgres://me:pw@db/shop"] },
    path: { url: "https://example.test/s/3f9a1c77b2e04d5f8a6b9c0d1e2f/mcp" },
  };
  expect(serversWithoutSecrets({ ...harmless, ...others })).toEqual(harmless);
});

test("a Codex account gets the provider that uses its own key or sign-in", () => {
  const [usual, home] = [scratchFolder(), scratchFolder()];
  fs.writeFileSync(join(usual, "config.toml"), "");
  linkEntries(usual, home, /toml/);
  const under = (own: string[], shares = true): Env => ({
    CODEX_HOME: home,
    CODETAP_ACCOUNT: JSON.stringify({ adapter: "codex", name: "work", own, added: [], shares }),
  });
  const config = { model_provider: "firm", model_providers: { firm: { env_key: "FIRM" }, lab: { env_key: "LAB" } } };
  const envs = [{}, under(["FIRM"]), under(["LAB"]), under(["OPENAI_API_KEY"]), under([]), under([], false)];
  expect(envs.map((env) => providerFor(config, env).id)).toEqual([
    "firm",
    "firm",
    "lab",
    "codetap-key",
    "openai",
    "firm",
  ]);
});
