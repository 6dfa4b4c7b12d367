import { expect, test } from "vitest";
import { isAllowedByMode, type ServerOptions, writeExchange } from "../../../src/agents/opencode/exchange.ts";
import { applyRules, type Config } from "../../../src/agents/opencode/rules.ts";
import { scratchFolder } from "../scratch.ts";

const OPTIONS: ServerOptions = {
  folder: "",
  hookScript: "",
  shellEnv: {},
  mcp: { name: "codetap", command: [], timeout: 1, unasked: ["list_sessions"] },
  uploads: "/uploads",
  isReadOnly: false,
  hasMode: false,
};

/** What OpenCode would do with a call: it allows what no rule matches, and the last match wins. */
function judge(
  config: Config,
  options: Partial<ServerOptions>,
  agent = "build",
): (tool: string, on?: string) => string {
  applyRules(config, { ...OPTIONS, ...options });
  const fits = (pattern: string, text: string): boolean =>
    new RegExp(`^${pattern.replaceAll(".", "\\.").replace(/\*+/g, ".*")}$`).test(text);
  const rules = [config.permission, config.agent?.[agent]?.permission].flatMap((all) =>
    Object.entries(all ?? {}).flatMap(([name, rule]) =>
      Object.entries(typeof rule === "string" ? { "*": rule } : rule).map(([pattern, does]) => ({
        name,
        pattern,
        does,
      })),
    ),
  );
  return (tool, on = "x") =>
    rules.findLast(({ name, pattern }) => fits(name, tool) && fits(pattern, on))?.does ?? "allow";
}

test("with no rule of the user's, whatever can change something asks", () => {
  const does = judge({ mcp: { "my.server": {} } }, {});
  const asking = ["bash", "edit", "webfetch", "my_server_echo", "codetap_start_session"];
  expect(asking.map((tool) => does(tool))).toEqual(asking.map(() => "ask"));
  expect([does("read"), does("codetap_list_sessions")]).toEqual(["allow", "allow"]);
});

test.each([true, false])("the user's rules for some commands hold, with a mode chosen or not (%s)", (hasMode) => {
  const does = judge({ permission: { bash: { "git *": "allow", "git push *": "deny" }, edit: "deny" } }, { hasMode });
  expect([does("bash", "git log"), does("bash", "git push x"), does("bash", "rm x")]).toEqual(["allow", "deny", "ask"]);
  expect(does("edit")).toBe("deny");
});

test("a chosen mode wins over a whole tool that is allowed, also for one agent", () => {
  const configs = (): Config[] => [
    { permission: { "*": "allow", bash: { "rm *": "deny" } } },
    { permission: { bash: { "*": "allow", "rm *": "deny" } } },
    { agent: { build: { permission: { "*": "allow", bash: { "rm *": "deny" } } } } },
  ];
  for (const [hasMode, usual] of [
    [true, "ask"],
    [false, "allow"],
  ] as const)
    for (const does of configs().map((config) => judge(config, { hasMode })))
      expect([does("bash"), does("bash", "rm x")]).toEqual([usual, "deny"]);
});

test.each(["plan", "explore"])("the agent %s cannot edit, whatever holds for the others", (agent) => {
  expect(judge({ permission: { edit: "allow" } }, {}, agent)("edit")).toBe("deny");
});

test("a reviewer only reads, and not what the user hides", () => {
  const config: Config = {
    permission: { "*": "allow", read: { "secrets/*": "deny" } },
    agent: { build: { permission: { bash: "allow", read: { "keys/*": "deny" } } } },
    mcp: { demo: {} },
  };
  const does = judge(config, { isReadOnly: true });
  for (const tool of ["bash", "edit", "task", "webfetch", "demo_echo", "own-tool"]) expect(does(tool)).toBe("deny");
  expect(["a.ts", "secrets/a", "keys/a"].map((path) => does("read", path))).toEqual(["allow", "deny", "deny"]);
  expect([does("external_directory", "/uploads/a/*"), config.mcp]).toEqual(["allow", {}]);
});

test("the mode edit answers for plain edits only, and no mode answers in plan mode", () => {
  const folder = scratchFolder();
  const allows = (permission: string, ...patterns: string[]): boolean =>
    isAllowedByMode(folder, { permission, patterns });
  expect(allows("edit", "a.ts")).toBe(false);
  writeExchange(folder, "mode", "edit");
  expect([allows("edit", "a.ts", ".github/a.yml"), allows("bash", "ls")]).toEqual([true, false]);
  for (const path of ["opencode.json", "a/.opencode/plugins/a.js", ".git/hooks/pre-push", ".git"])
    expect(allows("edit", "a.ts", path)).toBe(false);
  writeExchange(folder, "mode", "yolo");
  expect(allows("bash", "ls")).toBe(true);
  writeExchange(folder, "desk", { serial: 0, isAtHome: false, hasDraft: false, choice: { agent: "plan" } });
  expect(allows("bash", "ls")).toBe(false);
});
