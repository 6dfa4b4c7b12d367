import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { REPOSITORY } from "../../support/programs.ts";

const BOUNDARIES = "codetap(boundaries)";
const from = (path: string): string => `export { x } from "${path}/x.ts";`;

const CASES: [file: string, code: string, ...faults: string[]][] = [
  ["src/core/down.ts", from("../platform")],
  ["src/platform/up.ts", from("../core"), BOUNDARIES],
  ["src/protocol/type.ts", 'import type { X } from "../platform/x.ts"; export type Y = X;', BOUNDARIES],
  ["src/protocol/inline-type.ts", 'export type Y = import("../platform/x.ts").X;', BOUNDARIES],
  ["src/features/tasks/by-the-door.ts", 'export { x } from "../../core/api.ts";'],
  ["src/features/tasks/inside.ts", from("../../core/queue"), BOUNDARIES],
  ["src/features/tasks/down.ts", from("../specs")],
  ["src/features/trim/sideways.ts", from("../runs"), BOUNDARIES],
  ["src/features/unplaced/new.ts", from("../../protocol"), BOUNDARIES],
  ["src/daemon/client.ts", from("../clients/api"), BOUNDARIES],
  ["src/daemon/test.ts", from("../../test"), BOUNDARIES],
  ["src/clients/web/screens/own-platform.ts", from("../platform")],
  ["src/clients/web/platform.ts", from("../../platform"), BOUNDARIES],
  ["src/clients/cli/dynamic.ts", 'await import("../../daemon/x.ts");'],
  ["src/clients/cli/static.ts", from("../../daemon"), BOUNDARIES],
  ["src/clients/cli/dynamic-core.ts", 'await import("../../core/x.ts");', BOUNDARIES],
  ["src/agents/registry.ts", from("./codex")],
  ["src/agents/codex/common.ts", from("../shared")],
  ["src/agents/claude/sibling.ts", from("../codex"), BOUNDARIES],
  ["src/core/agent.ts", from("../agents/codex"), BOUNDARIES],
  ["src/unplaced/new.ts", from("../protocol"), BOUNDARIES],
  ["src/core/one.ts", 'import { b } from "./two.ts"; export const a = (): unknown => b;', "import(no-cycle)"],
  ["src/core/two.ts", 'import { a } from "./one.ts"; export const b = (): unknown => a;', "import(no-cycle)"],
  ["src/core/any.ts", "export type T = any;", "typescript(no-explicit-any)"],
  ["src/core/untyped.ts", "export function f() { return 1; }", "typescript(explicit-function-return-type)"],
  ["src/core/misused.ts", "[1].forEach(async () => {});", "typescript(no-misused-promises)"],
  [
    "src/core/switch.ts",
    "export function f(n: 1 | 2): void { switch (n) { case 1: return; } }",
    "typescript(switch-exhaustiveness-check)",
  ],
  ["test/floating.test.ts", "async function f() {} f();", "typescript(no-floating-promises)"],
  ["test/only.test.ts", 'import { test } from "vitest"; test.only("a", () => {});', "vitest(no-focused-tests)"],
  ["test/skip.test.ts", 'import { test } from "vitest"; test.skip("a", () => {});', "vitest(no-disabled-tests)"],
];

let found: { filename: string; code: string }[] = [];

beforeAll(() => {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "codetap-lint-")));
  for (const path of [".oxlintrc.json", "tsconfig.json", "scripts/lint"]) {
    cpSync(join(REPOSITORY, path), join(cwd, path), { recursive: true });
  }
  symlinkSync(join(REPOSITORY, "node_modules"), join(cwd, "node_modules"));
  for (const [file, code] of CASES) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), code);
  }
  const args = ["--type-aware", "--format=json", "src", "test"];
  const { stdout } = spawnSync(join(cwd, "node_modules/.bin/oxlint"), args, { cwd, encoding: "utf8" });
  found = (JSON.parse(stdout) as { diagnostics: typeof found }).diagnostics;
  return () => rmSync(cwd, { recursive: true });
}, 60_000);

test.each(CASES)("the linter judges %s", (file, _code, ...faults) => {
  expect(found.filter(({ filename }) => filename === file).map(({ code }) => code)).toEqual(faults);
});
