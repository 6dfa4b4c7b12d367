// Gemini CLI's trusted folders and sign-in, as its own files tell them.
import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { gemini } from "../../../src/agents/gemini/adapter.ts";
import { policyArgs } from "../../../src/agents/gemini/mcp.ts";
import { geminiScreen } from "../../../src/agents/gemini/screen.ts";
import { explain } from "../../../src/features/runs/outcome.ts";
import { writeAtomic } from "../../../src/platform/files.ts";
import { toScreen } from "../../../src/platform/tmux/screen.ts";
import { scratchFolder } from "../scratch.ts";

const NEEDS = /API key.*Vertex AI.*licence.*personal accounts/;

function homeWith(files: (home: string) => Record<string, object>): string {
  const home = realpathSync(scratchFolder());
  for (const [name, content] of Object.entries(files(home))) writeAtomic(join(home, name), JSON.stringify(content));
  return home;
}

function pretendPlatform(value: NodeJS.Platform): void {
  const real = process.platform;
  Object.defineProperty(process, "platform", { value });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: real }));
}

describe("trusted folders", () => {
  test.each([
    ["darwin", true],
    ["linux", false],
  ] as const)("on %s, a rule in lower case trusts MyApp, and keeps its policies: %s", (platform, isTrusted) => {
    const HOME = homeWith((home) => ({
      ".gemini/trustedFolders.json": { [join(home, "MyApp").toLowerCase()]: "TRUST_FOLDER" },
      "MyApp/.gemini/settings.json": { policyPaths: ["deny.toml"] },
    }));
    pretendPlatform(platform);
    const where = { cwd: join(HOME, "MyApp"), env: { HOME } };
    const rest = { binary: "gemini", version: null, folder: HOME, socket: "", settings: {}, trust: false };
    expect(gemini.trust!.has(where)).toBe(isTrusted);
    expect(policyArgs({ ...where, ...rest, extraArgs: [], unaskedTools: [] }).includes("deny.toml")).toBe(isTrusted);
  });

  test("a rule may name a link or end in a slash, and the longest holds", () => {
    const HOME = homeWith((home) => ({
      ".gemini/trustedFolders.json": { [`${home}/link/`]: "TRUST_FOLDER", [`${home}/real/vendor`]: "DO_NOT_TRUST" },
    }));
    for (const name of ["real/app", "real/vendor", "really"]) mkdirSync(join(HOME, name), { recursive: true });
    symlinkSync(join(HOME, "real"), join(HOME, "link"));
    const trusts = (name: string, env = {}): unknown =>
      gemini.trust!.has({ cwd: join(HOME, name), env: { HOME, ...env } });
    expect(["real/app", "real/vendor", "really"].map((name) => trusts(name))).toEqual([true, false, false]);
    expect(trusts("real/app", { GEMINI_CLI_TRUST_WORKSPACE: "false" })).toBe(false);
  });
});

describe("a personal Google account", () => {
  test("does not count as a credential, while one with a Cloud project does", async () => {
    const HOME = homeWith(() => ({
      ".gemini/settings.json": { security: { auth: { selectedType: "oauth-personal" } } },
      ".gemini/oauth_creds.json": {},
    }));
    const check = (env: object): unknown => gemini.signIn!.check({ binary: "gemini", cwd: "/", env: { HOME, ...env } });
    expect(await check({})).toEqual({ signedIn: "unknown", fix: expect.stringMatching(NEEDS) });
    expect(await check({ GOOGLE_CLOUD_PROJECT: "licensed" })).toEqual({ signedIn: true });
  });

  test.each([
    "An unexpected critical error occurred: This client is no longer supported for Gemini Code Assist for individuals.",
    "Error authenticating: IneligibleTierError: Your current account is not eligible.",
  ])("fails a headless run with what it needs: %s", (line) => {
    const failure = gemini.headless!.explainExit?.(`Ripgrep is not available. Falling back to GrepTool.\n${line}`, 1);
    expect(failure?.code).toBe("not_signed_in");
    expect(explain(gemini, { cwd: "/" }, failure!).message).toMatch(NEEDS);
  });

  test("gets the same advice at the sign-in dialog", () => {
    const rows = [
      "How would you like to authenticate for this project?",
      "● 1. Sign in with Google",
      "  2. Use Gemini API Key",
      "Failed to sign in. Message: This client is no longer supported",
    ];
    const screen = toScreen(["╭──────╮", ...rows.map((row) => `│   ${row}  │`), "╰──────╯"], "", { x: 0, y: 6 });
    expect(geminiScreen.read(screen)).toMatchObject({ menu: [], secret: expect.stringMatching(NEEDS) });
  });
});
