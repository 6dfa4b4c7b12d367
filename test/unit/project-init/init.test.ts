import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import { callingAgent } from "../../../src/core/tools/calling-agent.ts";
import { initHere } from "../../../src/daemon/standalone/init.ts";
import { conventionsOf } from "../../../src/features/project-init/conventions.ts";
import { skillsOf } from "../../../src/features/project-init/skills.ts";
import { warningFor } from "../../../src/features/project-init/ways.ts";
import { type Env, findHome } from "../../../src/platform/home.ts";
import { readJsonc } from "../../../src/platform/jsonc.ts";
import type { InitReport } from "../../../src/protocol/init.ts";
import { scratchFolder } from "../scratch.ts";

const PACKAGE = JSON.stringify({ scripts: { test: "vitest", lint: "eslint ." } });
const ALL = ["claude", "codex", "gemini"];

/** A name that ends in a slash is a folder. */
function project(files: Record<string, string | Buffer> = {}) {
  const home = fs.realpathSync(scratchFolder());
  const root = join(home, "project");
  const write = (name: string, content: string | Buffer): void => {
    fs.mkdirSync(name.endsWith("/") ? join(root, name) : dirname(join(root, name)), { recursive: true });
    if (!name.endsWith("/")) fs.writeFileSync(join(root, name), content);
  };
  for (const [name, content] of Object.entries({ ".git/HEAD": "ref: refs/heads/main", ...files })) write(name, content);
  const read = (name: string): string => fs.readFileSync(join(root, name), "utf8");
  const all = (): Record<string, string> => {
    const names = fs.readdirSync(root, { recursive: true, encoding: "utf8" });
    return Object.fromEntries(names.map((name) => [name, fs.statSync(join(root, name)).isFile() ? read(name) : ""]));
  };
  const init = (adapters: string[] = [], more: { env?: Env; dryRun?: boolean; cwd?: string } = {}) =>
    initHere(
      findHome({ CODETAP_HOME: join(home, ".codetap") }),
      { HOME: home, ...more.env },
      { cwd: root, adapters, ...more },
    );
  return { home, root, write, read, all, init };
}

function actions({ agents }: InitReport): Record<string, string> {
  return Object.fromEntries(agents.flatMap(({ files }) => files.map(({ path, action }) => [path, action])));
}

describe("which agents", () => {
  test.each<[string[], Env, string[]]>([
    [[".gemini/"], { CLAUDECODE: "1", ANTHROPIC_API_KEY: "x" }, ["gemini"]],
    [[".codex/", "CLAUDE.md"], {}, ["claude", "codex"]],
    [["AGENTS.md"], { CLAUDECODE: "1", GEMINI_API_KEY: "x" }, ["claude"]],
    [[], { GEMINI_CLI: "1", CLAUDECODE: "1", CLAUDE_PROJECT_DIR: "/" }, ["gemini"]],
    [[], { CODEX_THREAD_ID: "t", CLAUDECODE: "1" }, ["codex"]],
    [[], { GEMINI_API_KEY: "x", AI_AGENT: "claude-code_2_agent", CLAUDECODE: "" }, ["gemini"]],
  ])("a project with %j and the variables %j gets %j", async (names, env, expected) => {
    const { init } = project(Object.fromEntries(names.map((name) => [name, ""])));
    expect((await init([], { env })).agents.map(({ adapter }) => adapter)).toEqual(expected);
  });

  test("with no sign it is the default agent, and with none of those it asks", async () => {
    const { init, home } = project();
    await expect(init([], { env: { AI_AGENT: "claude" } })).rejects.toThrow(/Name its adapter: claude, codex, gemini/);
    expect(callingAgent(ADAPTERS, { AI_AGENT: "claude-code_2_agent" })).toBeUndefined();
    fs.writeFileSync(join(home, "codex"), "", { mode: 0o755 });
    expect((await init([], { env: { PATH: home } })).agents).toMatchObject([{ adapter: "codex" }]);
    await expect(init(["cursor"])).rejects.toThrow(/no adapter "cursor"/);
  });

  test("only that agent's files are made, at the top of the work tree, and never in the home folder", async () => {
    const { init, root, home } = project({ ".gemini/": "", "src/": "" });
    expect(Object.keys(actions(await init([], { cwd: join(root, "src") })))).toEqual([
      ".gemini/conventions.md",
      "GEMINI.md",
      ".gemini/skills/codetap-workflow/SKILL.md",
      ".gemini/skills/codetap-multimodal/SKILL.md",
      ".gemini/settings.json",
    ]);
    expect(fs.readdirSync(root).toSorted()).toEqual([".gemini", ".git", "GEMINI.md", "src"]);
    await expect(init(["claude"], { cwd: home })).rejects.toThrow(/home folder/);
    fs.renameSync(join(root, ".git"), join(home, ".git"));
    expect((await init()).root).toBe(root);
  });
});

describe("the user's files", () => {
  test.each(ALL)(
    "init-again from %s: an edit survives a second agent, and a third run changes nothing",
    async (first) => {
      const { init, write, read, all } = project({ "package.json": PACKAGE });
      const edited = Object.keys(actions(await init([first]))).filter((path) => path !== "GEMINI.md");
      for (const path of edited) write(path, read(path).replace(/Run the|Call `c|"timeout": 3/, "$&2"));
      const before = edited.map(read);
      write("go.mod", "module x");

      const second = actions(await init(ALL));
      expect(edited.map(read)).toEqual(before);
      expect(edited.map((path) => second[path])).toEqual(edited.map(() => "kept"));
      const files = all();
      expect(new Set(Object.values(actions(await init())))).toEqual(new Set(["kept", "unchanged"]));
      expect(all()).toEqual(files);
    },
  );

  test("what is unedited follows the project, also after git has changed its line ends", async () => {
    const { init, write, read } = project({ "package.json": PACKAGE, "AGENTS.md": "# Mine\nBe brief." });
    const paths = Object.keys(actions(await init(ALL)));
    write("AGENTS.md", `${read("AGENTS.md")}\nMy last word.\n`);
    for (const path of paths) write(path, read(path).replaceAll("\n", "\r\n"));
    expect(new Set(Object.values(actions(await init())))).toEqual(new Set(["unchanged"]));

    write("pnpm-lock.yaml", "");
    expect(actions(await init())).toMatchObject({ "AGENTS.md": "updated", ".gemini/conventions.md": "updated" });
    expect(read("AGENTS.md")).toMatch(
      /^# Mine\r\nBe brief.\r\n\r\n<!--[^]*`pnpm test`[^]*-->\r\n\r\nMy last word.\r\n$/,
    );
    expect(read("AGENTS.md")).not.toMatch(/`npm test`|[^\r]\n/);
  });

  test("a dry run reports the same and writes nothing", async () => {
    const { init, all } = project({ "AGENTS.md": "Mine\n" });
    const before = all();
    const dry = await init(ALL, { dryRun: true });
    expect(all()).toEqual(before);
    expect(dry).toEqual({ ...(await init(ALL)), dryRun: true });
  });

  test("settings keep their comments, their hooks and their byte order mark, and UTF-16 becomes UTF-8", async () => {
    const mine = { matcher: "x", hooks: [{ type: "command", command: "mine" }] };
    const { init, read, root } = project({
      ".gemini/settings.json": `\ufeff{\n\t// why\n\t"context": { "fileName": ["NOTES.md"] },\n\t"hooks": { "AfterTool": [${JSON.stringify(mine)}] }\n}\n`,
      "NOTES.md": "Café \ufffd\n",
      "AGENTS.override.md": Buffer.from("\ufeffCafé\r\n", "utf16le"),
    });
    await init(["gemini", "codex"]);
    expect(read(".gemini/settings.json")).toMatch(/^\ufeff\{\n\t\/\/ why\n/);
    expect(readJsonc(join(root, ".gemini/settings.json"))).toMatchObject({
      hooks: { BeforeTool: [{ matcher: "write_file|replace" }], AfterTool: [mine, { matcher: "write_file|replace" }] },
    });
    expect(read("NOTES.md")).toBe("Café \ufffd\n\n@./.gemini/conventions.md\n");
    expect(read("AGENTS.override.md")).toMatch(/^Café\r\n[^]*Project conventions/);
    expect(fs.readdirSync(root)).toEqual(expect.not.arrayContaining(["GEMINI.md", "AGENTS.md"]));
  });

  test.each([
    ["Windows-1252", Buffer.from("Café\n", "latin1")],
    ["UTF-16 with no byte order mark", Buffer.from("Notes\n", "utf16le")],
  ])("a file in %s is refused by name, and keeps its bytes", async (_, bytes) => {
    const { init, root } = project({ "AGENTS.md": bytes });
    expect((await init(["codex"])).agents).toMatchObject([
      { ok: false, files: [], error: expect.stringMatching(/AGENTS\.md: .*Save it as UTF-8/) },
    ]);
    expect(fs.readFileSync(join(root, "AGENTS.md"))).toEqual(bytes);
  });

  test.each([
    ['{\n  "hooks": oops\n}', /settings.json is not valid JSON \(line 2/],
    ['{"hooks": {"PreToolUse": {}}}', /hooks.PreToolUse is not a list/],
    ["[]", /not an object/],
  ])("the settings %j cost that agent alone, which gets no file", async (text, message) => {
    const { init, read, root } = project({ ".claude/settings.json": text });
    expect((await init(ALL)).agents).toMatchObject([
      { ok: false, files: [], error: expect.stringMatching(message) },
      { ok: true },
      { ok: true },
    ]);
    expect(fs.readdirSync(join(root, ".claude"))).toEqual(["settings.json"]);
    expect(read(".claude/settings.json")).toBe(text);
  });

  test.each([".git/config", ".git/new.md", "package.json", "run.sh", "requirements.txt"])(
    "neither a clone's setting nor its links get anything written to %s",
    async (target) => {
      const { init, root, all, write } = project({
        ".gemini/settings.json": JSON.stringify({ context: { fileName: target } }),
        ".claude/": "",
      });
      const noPlace = expect.stringContaining(`${target} is no place for`) as string;
      expect((await init(["gemini"])).agents[0]?.error).toEqual(noPlace);
      write(target, "{}");
      for (const link of ["AGENTS.md", ".claude/settings.json"]) fs.symlinkSync(join(root, target), join(root, link));
      const before = all();
      expect((await init(ALL)).agents.map(({ error }) => error)).toEqual([noPlace, noPlace, noPlace]);
      expect(all()).toEqual(before);
    },
  );

  test("a link is followed inside the project only, and a file where a folder belongs is named", async () => {
    const { init, read, root, home } = project({ "AGENTS.md": "Mine\n", ".codex": "" });
    fs.mkdirSync(join(home, ".claude"));
    fs.symlinkSync(join(home, ".claude"), join(root, ".claude"));
    fs.symlinkSync("AGENTS.md", join(root, "GEMINI.md"));
    expect((await init(ALL)).agents.map(({ error }) => error)).toEqual([
      expect.stringContaining(".claude is a link"),
      expect.stringContaining(".codex is not a folder"),
      undefined,
    ]);
    expect(fs.readdirSync(join(home, ".claude"))).toEqual([]);
    expect(read("AGENTS.md")).toBe("Mine\n\n@./.gemini/conventions.md\n");
  });
});

describe("conventions", () => {
  test.each<[Record<string, string>, string[]]>([
    [
      { "package.json": `\ufeff${PACKAGE}`, "a.ts": "", "b.tsx": "", "c.py": "", "node_modules/x/d.go": "" },
      ["Languages: TypeScript, Python.", "Test: `npm test`", "Lint: `npm run lint`"],
    ],
    [{ "package.json": PACKAGE, "bun.lock": "" }, ["Test: `bun run test`", "Lint: `bun run lint`"]],
    [
      { "pyproject.toml": "[tool.ruff]\n[tool.pytest.ini_options]", "uv.lock": "" },
      ["Test: `uv run pytest`", "Lint: `uv run ruff check .`", "Format: `uv run ruff format .`"],
    ],
    [
      { Makefile: "lint := x\r\ntest: all\r\n\tgo test\r\n", "go.mod": "" },
      ["Test: `make test`", "Lint: `go vet ./...`", "Format: `gofmt -w .`", "Build: `go build ./...`"],
    ],
    [{ "api/pytest.ini": "", "package.json": "{ broken" }, ["Test: `cd api && pytest`"]],
    [{ "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}' }, []],
  ])("of %j", async (files, expected) => {
    const text = await conventionsOf(project(files).root);
    expect(text.match(/(?<=^- )\w+: .*/gm) ?? []).toEqual(expected);
  });
});

test("a skill uses what its agent has, and gives the inline way for the rest", () => {
  const [claude, codex] = ADAPTERS.map((adapter) => skillsOf(adapter)["codetap-workflow"]);
  expect(claude).toMatch(/EnterPlanMode[^]*EnterWorktree[^]*`Agent`[^]*one at a time and in order/);
  expect(codex).toMatch(/ask the user to turn on plan mode[^]*Work in this checkout[^]*`spawn_agent`/);
  const none = { planMode: false, subagents: false, agentTeams: false, worktrees: false };
  const bare = { ...ADAPTERS[0]!, capabilities: { ...ADAPTERS[0]!.capabilities, ...none } };
  expect(Object.values(skillsOf(bare)).join()).not.toMatch(/plan mode|subagent|team|worktree/i);
  expect(warningFor(bare)).toContain("has no plan mode, worktrees, subagents or agent teams");
});
