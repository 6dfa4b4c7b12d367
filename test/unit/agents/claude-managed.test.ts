// Real managed settings lie in a system folder, which a test must not touch.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { managedSources, refuseManagedKey } from "../../../src/agents/claude/managed.ts";
import { ACCOUNT_VARIABLE } from "../../../src/agents/shared/account.ts";
import type { Env } from "../../../src/platform/home.ts";
import { scratchFolder } from "../scratch.ts";

const MARK = { adapter: "claude", name: "work", own: [], added: [], shares: true };
const WORK = { [ACCOUNT_VARIABLE]: JSON.stringify(MARK), ANTHROPIC_API_KEY: "of-work" };

function check(settings: object, env: Env, name = "managed-settings.json"): Promise<void> {
  const folder = scratchFolder();
  fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
  fs.writeFileSync(join(folder, name), JSON.stringify(settings));
  return refuseManagedKey(env, () => managedSources(folder));
}

test.each([
  ["apiKeyHelper", { apiKeyHelper: "print-key" }],
  ["ANTHROPIC_API_KEY", { env: { ANTHROPIC_API_KEY: "of-the-company" } }],
  ["ANTHROPIC_AUTH_TOKEN", { env: { ANTHROPIC_AUTH_TOKEN: "of-the-company" } }],
  ["CLAUDE_CODE_USE_BEDROCK", { env: { CLAUDE_CODE_USE_BEDROCK: 1 } }],
])("a managed %s refuses a named account, and not the default one", async (name, settings) => {
  for (const file of ["managed-settings.json", "managed-settings.d/10-keys.json"])
    await expect(check(settings, WORK, file)).rejects.toThrow(new RegExp(`"work".* ${name} in \\S+${file}\\. Use`));
  await expect(check(settings, {})).resolves.toBeUndefined();
});

test("a managed gateway is in the way only of an account that names another", async () => {
  const settings = {
    env: { ANTHROPIC_BASE_URL: "https://gateway.example", CLAUDE_CODE_USE_VERTEX: "0", EDITOR: "vi" },
  };
  await expect(check(settings, WORK)).resolves.toBeUndefined();
  await expect(check(settings, { ...WORK, ANTHROPIC_BASE_URL: "https://own.example" })).rejects.toThrow("BASE_URL");
});

test("a managed file that cannot be read stops no launch, and the others still count", async () => {
  const folder = scratchFolder();
  // Root may read any file, but nobody can read a folder as one.
  fs.mkdirSync(join(folder, "managed-settings.d", "10-locked.json"), { recursive: true });
  fs.writeFileSync(join(folder, "managed-settings.json"), '{"apiKeyHelper":"print-key"}');
  const sources = await managedSources(folder);
  expect(sources.flatMap(({ settings }) => settings ?? [])).toEqual([{ apiKeyHelper: "print-key" }]);
});
