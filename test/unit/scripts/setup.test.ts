import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mirror } from "../../support/mirror.ts";
import { REPOSITORY } from "../../support/programs.ts";
import type { RunResult } from "../../support/sandbox.ts";
import { testWorld } from "../../support/test-world.ts";

/** Runs the check for tmux, or another step, as a user who is not root, with only these shell scripts on PATH. */
async function ensureTmux(
  programs: Record<string, string>,
  step = 'ensureSystemTools(["tmux"])',
): Promise<RunResult & { calls: string }> {
  const { home, sandbox } = await testWorld({ agents: [], start: false, unprivileged: true });
  for (const path of ["package.json", "scripts"]) mirror(join(REPOSITORY, path), join(home, path));
  for (const [name, script] of Object.entries(programs)) {
    sandbox.writeFile(join(home, "fakes", name), `#!/bin/sh\n${script}\n`, 0o755);
  }
  const code = `process.env.PATH = process.env.HOME + "/fakes";
    import("./scripts/setup/system.mjs").then((system) => system.${step})`;
  const result = await sandbox.run(["node", "-e", code]);
  const log = join(home, "calls");
  return { ...result, calls: existsSync(log) ? readFileSync(log, "utf8") : "" };
}

const RECORD = 'echo "$*" >> "$HOME/calls"';

test("installs nothing when tmux is new enough", async () => {
  expect(await ensureTmux({ tmux: "echo tmux 3.10a", brew: RECORD })).toMatchObject({ code: 0, calls: "" });
});

test("prints the one command when it lacks the rights", async () => {
  const result = await ensureTmux({ "apt-get": RECORD, sudo: "exit 1" });
  expect(result).toMatchObject({ code: 1, calls: "" });
  expect(result.stderr).toContain("sudo apt-get update && sudo apt-get install -y --no-install-recommends tmux");
});

test("installs through a sudo that asks for no password", async () => {
  const result = await ensureTmux({
    dnf: RECORD,
    sudo: '[ "$1" = -n ] || exec "$@"',
    tmux: '[ -f "$HOME/calls" ] && echo tmux 3.4',
  });
  expect(result).toMatchObject({ code: 0, calls: "install -y tmux\n" });
});

test("says so when the system's tmux is too old", async () => {
  const result = await ensureTmux({ tmux: "echo tmux 3.0a", brew: RECORD });
  expect(result.code).toBe(1);
  expect(result.stderr).toContain("tmux 3.2 or later, which brew did not provide");
});

test("WebKit is installed where apt can, and elsewhere the set-up says why not and goes on", async () => {
  const debian = await ensureTmux({ "apt-get": RECORD, sudo: '[ "$1" = -n ] || exec "$@"' }, "tryForWebKit()");
  expect(debian.calls).toContain("install -y --no-install-recommends webkit2gtk-driver xvfb");
  const mac = await ensureTmux({ brew: RECORD }, "tryForWebKit()");
  expect(mac).toMatchObject({ code: 0, calls: "" });
  expect(mac.stdout + mac.stderr).toContain("WebKit was not installed");
});
