import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codexWorkspace } from "../../../src/agents/codex/workspace.ts";
import { guardCommand } from "../../../src/agents/shared/guard-hook.ts";
import { guardEdit } from "../../../src/features/project-init/guard.ts";
import { findExecutable } from "../../../src/platform/programs.ts";
import { scratchFolder } from "../scratch.ts";

const SPEC = '{"tool_input":{"file_path":"specs/001-a/spec.md","content":"it\'s $HOME \\n %s"}}';

/** Runs the hook with nothing on PATH but what a shell needs, and `codetap` as that script. */
function runHook(input: string, codetap?: string) {
  const bin = scratchFolder();
  for (const name of ["sh", "cat", "printenv"]) fs.symlinkSync(findExecutable(name, "/usr/bin:/bin")!, join(bin, name));
  if (codetap) fs.writeFileSync(join(bin, "codetap"), `#!/bin/sh\n${codetap}\n`, { mode: 0o755 });
  const options = { input, env: { PATH: bin }, encoding: "utf8" } as const;
  const { status, stdout, stderr } = spawnSync("/bin/sh", ["-c", guardCommand("pre", "gemini")], options);
  return { status, stdout, stderr };
}

test("the hook hands CodeTap a spec's edit as it came, and starts nothing for another file", () => {
  const echo = 'echo "$@"; cat';
  expect(runHook(SPEC, echo).stdout).toBe(`hooks guard pre gemini\n${SPEC}`);
  const large = JSON.stringify({ tool_input: { file_path: "specs/user.rb", content: "x".repeat(500_000) } });
  expect(runHook(large, echo)).toEqual({ status: 0, stdout: "", stderr: "" });
});

test.each([undefined, "echo unknown command >&2; exit 2"])("the hook is silent where codetap is %s", (codetap) => {
  expect(runHook(SPEC, codetap)).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("every file of a patch counts, and a payload that is not understood stops nothing", async () => {
  const command = [
    "*** Begin Patch",
    "*** Update File: a b.md",
    "*** Move to: ../specs/001-a/spec.md",
    "+*** Add File: only-content.md",
    "*** Delete File: /abs/c.md",
  ].join("\r\n");
  const seen: string[] = [];
  const inspect = (path: string) => {
    seen.push(path);
    return { isSpec: true, id: "001-a", approved: path.endsWith("spec.md"), problems: [] };
  };
  const payload = JSON.stringify({ cwd: "/p/src", tool_input: { command } });
  expect(JSON.parse(await guardEdit(codexWorkspace.hooks, "pre", payload, inspect))).toMatchObject({
    hookSpecificOutput: { permissionDecision: "deny", permissionDecisionReason: expect.stringContaining("001-a") },
  });
  expect(seen).toEqual(["/p/src/a b.md", "/p/specs/001-a/spec.md", "/abs/c.md"]);
  for (const odd of ["", "[]", '{"cwd":"/p","tool_input":7}'])
    expect(await guardEdit(codexWorkspace.hooks, "pre", odd, inspect)).toBe("");
});
