import { join } from "node:path";
import { expect, test } from "vitest";
import { type CheckPlace, runCheck } from "../../../src/platform/check-command.ts";
import { readText } from "../../../src/platform/files.ts";
import { isAlive } from "../../../src/platform/processes.ts";
import { shellQuote } from "../../../src/platform/programs.ts";
import { waitFor } from "../../support/wait.ts";
import { scratchFolder } from "../scratch.ts";

function place(more: Partial<CheckPlace> = {}): CheckPlace {
  return { cwd: scratchFolder(), env: { PATH: process.env.PATH ?? "", WORD: "given" }, timeoutMs: 600_000, ...more };
}

test("it gives the status, and both streams in order as plain text", async () => {
  const result = await runCheck(`echo $WORD $1; printf '\\033[31mred\\n' >&2; cat; wait; echo last; exit 7`, place());
  expect(result).toMatchObject({ outcome: "failed", exitCode: 7, output: "given\nred\nlast\n" });
  expect(await runCheck("true", place({ cwd: "/no/such" }))).toMatchObject({
    outcome: "failed",
    output: "The folder /no/such is gone.",
  });
});

test("of a flood it keeps the start and the end", async () => {
  const { output, outcome } = await runCheck("echo first; yes | head -n 2000000; echo last", place());
  expect([outcome, output.length < 33_000]).toEqual(["passed", true]);
  expect(output).toMatch(/^first\n[^]*characters left out[^]*last\n$/);
});

test("what a command leaves running is ended, and not waited for", async () => {
  const { outcome, output } = await runCheck("sleep 600 & echo $!", place());
  expect(outcome).toBe("passed");
  await waitFor("it to end", () => !isAlive(Number(output)));
});

test("a command that is out of time is ended", async () => {
  expect(await runCheck("sleep 600", place({ timeoutMs: 50 }))).toMatchObject({ outcome: "timeout", exitCode: null });
});

test("a cancel ends the whole tree, also a process in a group of its own that ignores being asked", async () => {
  const stop = new AbortController();
  const where = place({ signal: stop.signal });
  const script = `require("child_process").spawn("sh", ["-c", "trap '' TERM; echo $$ > pid; sleep 600"], { detached: true })`;
  const running = runCheck(`${shellQuote(process.execPath)} -e ${shellQuote(script)}`, where);
  const pid = await waitFor("the grandchild", () => Number(readText(join(where.cwd, "pid"))));
  stop.abort();
  expect((await running).outcome).toBe("cancelled");
  await waitFor("it to end", () => !isAlive(pid));
});
