import fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findNode } from "../../platform/node.ts";
import { runProgram } from "../../platform/programs.ts";
import type { Finished } from "../../platform/programs.ts";

/** The phone waits for this, and gives up after half a minute. */
const LIMITS = { timeoutMs: 20_000, maxOutput: 8 * 2 ** 20 };

/** `program` is the built `pdf-text.ts`. */
export function printPdf(program: string, pdf: string): Promise<Finished> {
  const argv = [findNode(), "--max-old-space-size=512", program, pdf];
  return runProgram({ argv, cwd: dirname(pdf), env: {} }, LIMITS);
}

/** Empty for a scanned one, or one that takes too long. It rejects for one that cannot be opened. */
export async function readPdf(program: string, bytes: Buffer): Promise<string> {
  const folder = await fs.mkdtemp(join(tmpdir(), "codetap-pdf-"));
  try {
    await fs.writeFile(join(folder, "file.pdf"), bytes);
    const { code, stdout, stderr } = await printPdf(program, join(folder, "file.pdf"));
    if (code === 0 || code === null) return stdout;
    throw new Error(
      `it is a PDF that ${/No password given/.test(stderr) ? "needs a password" : "is damaged or cut short"}`,
    );
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}
