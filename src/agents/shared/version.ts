import type { Env } from "../../platform/home.ts";
import { runProgram } from "../../platform/programs.ts";
import { oneLine } from "../../protocol/text.ts";

/** For an agent that has `--version`. */
export async function askVersion(binary: string, env: Env): Promise<string | null> {
  const { code, stdout, stderr } = await runProgram({ argv: [binary, "--version"], cwd: "/", env });
  if (code === 0) return /\d+\.\d+\.\d+([\w.-]*\w)?/.exec(stdout)?.[0] ?? null;
  const cause = oneLine(stderr, 160) || (code === null ? "no answer" : `exit status ${code}`);
  throw new Error(`\`${binary} --version\` failed (${cause})`);
}
