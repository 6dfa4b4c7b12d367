import { Readable } from "node:stream";
import { vi } from "vitest";
import { exitStatusOf } from "../../../src/clients/cli/output.ts";
import { runCli } from "../../../src/clients/cli/program.ts";
import { messageOf } from "../../../src/protocol/errors.ts";
import { plainText } from "../../../src/protocol/text.ts";
import type { RunResult } from "../../support/sandbox.ts";

let isRunning = false;

/** Runs a command in this process. It borrows the process's environment, folder and output, so only one can run. */
export async function runCommand(args: string[], cwd: string, env: NodeJS.ProcessEnv): Promise<RunResult> {
  if (isRunning) throw new Error("Another command is still running");
  isRunning = true;
  const output = { stdout: "", stderr: "" };
  const capture = (name: keyof typeof output) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => ((output[name] += String(text)), true));
  const noInput = vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([]) as typeof process.stdin);
  const spies = [noInput, capture("stdout"), capture("stderr"), vi.spyOn(process, "cwd").mockReturnValue(cwd)];
  const own = process.env;
  process.env = env;
  try {
    await runCli(args);
    return { code: Number(process.exitCode ?? 0), ...output };
  } catch (error) {
    const stderr = `${output.stderr}codetap: ${plainText(messageOf(error))}\n`;
    return { code: exitStatusOf(error), stdout: output.stdout, stderr };
  } finally {
    process.env = own;
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
    isRunning = false;
  }
}
