import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import type { Launch } from "../../../src/agents/adapter.ts";
import { codexMcp } from "../../../src/agents/codex/mcp.ts";
import { isTrusted } from "../../../src/agents/codex/trust.ts";
import { gemini } from "../../../src/agents/gemini/adapter.ts";
import { policyArgs } from "../../../src/agents/gemini/mcp.ts";
import { normalSettings } from "../../../src/core/sessions/modes.ts";
import { projectTool, sessionTool, Toolbox } from "../../../src/core/tools/toolbox.ts";
import { writeAtomic } from "../../../src/platform/files.ts";
import { scratchFolder } from "../scratch.ts";

function launchWith(files: Record<string, string>): Launch {
  const HOME = scratchFolder();
  const cwd = join(HOME, "project");
  for (const [name, text] of Object.entries(files)) writeAtomic(join(HOME, name), text.replaceAll("CWD", cwd));
  const blank = { binary: "", version: null, socket: "", settings: {}, trust: false, extraArgs: [] };
  return { ...blank, cwd, env: { HOME }, folder: HOME, unaskedTools: ["look"] };
}

test.each([
  ["gemini", undefined],
  ["gemini-pro", "pro"],
  ["gemini-flash", "flash"],
  ["gemini-flash-lite", "flash-lite"],
  ["gemini-9-ultra", "gemini-9-ultra"],
  ["constructor", "constructor"],
])("the model %s is Gemini's %s", (model, own) => {
  expect(normalSettings(gemini, { model }).model).toBe(own);
});

test.each([
  ['\uFEFF[projects."CWD"]\r\ntrust_level = "trusted"\r\n', true],
  ["projects = { 'CWD' = { trust_level = 'trusted' } }", true],
  ['[projects]\n"CWD".trust_level = "trusted"', true],
  ['[projects."CWD"]\ntrust_level = "untrusted"', false],
  ['[projects."CWD"]\n# trust_level = "trusted"\n[projects."/other"]\ntrust_level = "trusted"', false],
  ['[projects."CWD-2"]\ntrust_level = "trusted"', false],
])("Codex's trust by %j is %s", async (config, trusted) => {
  expect(await isTrusted(launchWith({ ".codex/config.toml": config }))).toBe(trusted);
});

test("Codex's config loses our tables and nothing else, also after Codex has written them its own way", async () => {
  const [before, after] = [
    '# mine\r\nmodel = "m"\r\n',
    '\r\n# my server\r\n[mcp_servers.codetap2]\r\ncommand = "x"\r\n',
  ];
  const ours =
    '\n[mcp_servers.codetap]\nargs = [\n  "a",\n]\n\n[mcp_servers.codetap.tools.look]\napproval_mode = "approve"\n';
  const launch = launchWith({ ".codex/config.toml": before + ours.replaceAll("\n", "\r\n") + after });
  await codexMcp.uninstall(launch);
  expect(fs.readFileSync(join(launch.folder, ".codex/config.toml"), "utf8")).toBe(before + after);
});

test("Gemini keeps the user's policies beside ours, and a project's only if it is trusted", () => {
  const policies = (launch: Launch): string[] =>
    policyArgs(launch).flatMap((arg) => (arg === "--policy" ? [] : [arg.replace(launch.folder, "~")]));
  expect(policies(launchWith({}))).toEqual(["~/.gemini/policies", "~/policy.toml"]);
  const listed = {
    ".gemini/settings.json": '{"policyPaths": ["/mine"]} // comment',
    "project/.gemini/settings.json": '{"policyPaths": ["theirs"]}',
  };
  expect(policies(launchWith(listed))).toEqual(["/mine", "~/policy.toml"]);
  const trusted = launchWith({ ...listed, ".gemini/trustedFolders.json": '{"CWD": "TRUST_FOLDER"}' });
  expect(policies(trusted)).toEqual(["/mine", "theirs", "~/policy.toml"]);
});

test("a project's tool takes projectPath outside a session, and the session's folder inside one", async () => {
  const toolbox = new Toolbox();
  const where = { description: "", input: { word: z.string() } };
  toolbox.add([
    projectTool({ ...where, name: "spec", effect: "changes", run: ({ word }, { cwd }) => `${word} ${cwd}` }),
    sessionTool({ ...where, name: "own", effect: "tidies", run: () => undefined }),
  ]);
  expect(toolbox.unasked()).toEqual(["own"]);
  expect(toolbox.list(false)).toMatchObject([{ name: "spec", inputSchema: { required: ["projectPath", "word"] } }]);
  expect(toolbox.list(true)).toMatchObject([{ inputSchema: { required: ["word"] } }, { name: "own" }]);

  const [{ signal }, projectPath] = [new AbortController(), fs.realpathSync(scratchFolder())];
  const call = async (input: Record<string, string>, cwd?: string): Promise<string> =>
    (await toolbox.call("spec", input, { cwd, signal })).text;
  expect(await call({ word: "in", projectPath })).toBe(`in ${projectPath}`);
  expect(await call({ word: "in", projectPath }, "/session")).toBe("in /session");
  await expect(call({ word: "in" })).rejects.toThrow("projectPath");
});
