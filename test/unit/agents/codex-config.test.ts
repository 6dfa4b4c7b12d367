import fs from "node:fs";
import { join } from "node:path";
import { parse } from "@decimalturn/toml-patch";
import { describe, expect, test } from "vitest";
import type { Launch } from "../../../src/agents/adapter.ts";
import { codexMcp } from "../../../src/agents/codex/mcp.ts";
import { configPath } from "../../../src/agents/codex/paths.ts";
import { checkSignIn } from "../../../src/agents/codex/sign-in.ts";
import { isTrusted } from "../../../src/agents/codex/trust.ts";
import { settingVariables } from "../../../src/agents/codex/variables.ts";
import type { McpSetup } from "../../../src/agents/facets.ts";
import { writeAtomic } from "../../../src/platform/files.ts";
import { scratchFolder } from "../scratch.ts";

type Setup = McpSetup & Pick<Launch, "binary" | "cwd" | "extraArgs">;

/** Its Codex agrees to everything, unless it is given another exit status. */
function setupWith(config: string, args: string[] = [], status = 0): Setup {
  const cwd = scratchFolder();
  const [env, binary] = [{ HOME: cwd }, join(cwd, "codex")];
  writeAtomic(binary, `#!/bin/sh\nexit ${status}\n`, 0o700);
  writeAtomic(configPath(env), config.replaceAll("CWD", cwd));
  const extraArgs = args.map((arg) => arg.replaceAll("CWD", cwd));
  return { binary, cwd, env, extraArgs, folder: cwd, unaskedTools: ["look"] };
}

function textOf({ env }: Setup): string {
  return fs.readFileSync(configPath(env), "utf8");
}

describe("trust", () => {
  test.each([
    ['projects."CWD".trust_level = "trusted"', true],
    ['[ "projects" . "CWD" ]\n"trust_level" = "trusted"', true],
    ['[projects."CWD"]\nnotes = ["a"]\nmore = {}\ntrust_level = "trusted"', true],
    ['projects = { "/other" = 1, "CWD" = { trust_level = "trusted" } }', true],
    ['[projects."CWD"] # trust_level = "trusted"', false],
    ['[projects]\n"CWD".note = 1\n"/other".trust_level = "trusted"', false],
    ['[elsewhere."CWD"]\ntrust_level = "trusted"', false],
    [`notes = '''\n[projects."CWD"]\ntrust_level = "trusted"\n'''`, false],
    ["projects = 1", false],
  ])("by %j is %s", async (config, trusted) => {
    expect(await isTrusted(setupWith(config))).toBe(trusted);
  });

  test.each([
    [["-c", 'projects={"CWD"={trust_level="trusted"}}'], true],
    [['--config=projects."CWD".trust_level=trusted'], true],
    [["-c", 'projects."CWD".trust_level="trusted"', "-c", 'projects."CWD".trust_level="untrusted"'], false],
    [["--search", "-c", "model=[", "-c"], false],
  ])("by the arguments %j is %s", async (args, trusted) => {
    expect(await isTrusted(setupWith('[projects."CWD"]\ntrust_level = "untrusted"', args))).toBe(trusted);
  });
});

describe("a provider's key", () => {
  test.each([
    'model_provider = "mine"\nmodel_providers = { mine = { env_key = "MY_KEY" } }',
    'model_provider = "mine"\nmodel_providers.mine.env_key = "MY_KEY"',
    `"model_provider" = 'my.own'\n[model_providers."my.own"]\n"env_key" = 'MY_KEY'`,
    '\uFEFFmodel_provider = "mine"\r\n[model_providers.mine]\r\nenv_key = "MY_KEY"\r\n',
    'profile = "p"\nprofiles.p.model_provider = "mine"\nmodel_providers.mine.env_key = "MY_KEY"',
  ])("is found in %j", async (config) => {
    const setup = setupWith(config);
    expect(await checkSignIn(setup)).toEqual({ signedIn: false, fix: "Set MY_KEY, the key of its provider." });
    expect(await checkSignIn({ ...setup, env: { ...setup.env, MY_KEY: "made-up" } })).toEqual({ signedIn: true });
    expect("MY_KEY").toMatch(await settingVariables(setup.env));
  });

  test("is not taken from a comment or from a profile that is not in use", async () => {
    const setup = setupWith('# env_key = "OLD"\n[profiles.p]\nmodel_provider = "mine"', [], 1);
    expect(await checkSignIn(setup)).toEqual({ signedIn: false, fix: "Run `codex login`." });
    expect("OLD").not.toMatch(await settingVariables(setup.env));
  });
});

describe("our MCP server", () => {
  test.each([
    '# mine\nmodel = "m" # why\n\n# the end\n',
    '# mine\r\n[mcp_servers.other]\r\ncommand = "x"\r\n',
    '# above\nmcp_servers = { other = { command = "x" } } # beside\n\n# below\nsize = 1.0\n',
    'mcp_servers.other.command = "x"\n',
    '[mcp_servers]\nother = { command = "x" }\n',
    'notes = """\n[mcp_servers.codetap]\nkey = 1\n"""\n',
  ])("is added once to %j, and removed without a trace", async (config) => {
    const setup = setupWith(config);
    await codexMcp.install(setup);
    const installed = textOf(setup);
    expect(parse(installed)).toMatchObject(parse(config));
    expect(parse(installed)).toHaveProperty("mcp_servers.codetap.tools.look.approval_mode", "approve");
    expect(/(?<!\r)\n/.test(installed)).toBe(!config.includes("\r\n"));
    await codexMcp.install(setup);
    expect(textOf(setup)).toBe(installed);
    await codexMcp.uninstall(setup);
    expect(textOf(setup)).toBe(config);
  });

  test.each([
    ['# above\n[ mcp_servers . "codetap" ]\na = 1\n# inside\nb = [\n2]\n# below\n', "# above\n# inside\n# below\n"],
    ["# above\nmcp_servers.codetap.a = 1\nz = 1\nmcp_servers.'codetap'.b = 2\n", "# above\nz = 1\n"],
    ["[mcp_servers]\ncodetap = { a = 1 }\n# mine\nother = {}\n", "[mcp_servers]\n# mine\nother = {}\n"],
    ["\uFEFF[mcp_servers.codetap]\r\na = 1\r\n[z]\r\n", "\uFEFF[z]\r\n"],
  ])("is removed from %j, and the comments stay", async (config, rest) => {
    const setup = setupWith(config);
    await codexMcp.uninstall(setup);
    expect(textOf(setup)).toBe(rest);
  });

  test("is taken back if Codex refuses the file", async () => {
    const setup = setupWith("mcp_servers = 1\n", [], 1);
    await expect(codexMcp.install(setup)).rejects.toThrow("cannot take the server");
    expect(textOf(setup)).toBe("mcp_servers = 1\n");
  });
});

test("a broken config is named with its line, is not quoted, and stays as it is", async () => {
  const config = 'model = "m"\ntoken = "secret\n';
  const setup = setupWith(config);
  const message = `${configPath(setup.env)} is not valid TOML. Fix line 2.`;
  await expect(isTrusted(setup)).rejects.toMatchObject({ code: "bad_config", message });
  await expect(codexMcp.install(setup)).rejects.toMatchObject({ code: "bad_config", message });
  await expect(codexMcp.uninstall(setup)).rejects.toMatchObject({ code: "bad_config", message });
  expect(await checkSignIn(setup)).toEqual({ signedIn: "unknown", fix: message });
  expect("OPENAI_API_KEY").toMatch(await settingVariables(setup.env));
  expect(textOf(setup)).toBe(config);
});
