import { Writable } from "node:stream";
import { CodeTapError } from "../../protocol/errors.ts";

/** Reads a line at the terminal without showing it. */
export async function askSecret(question: string): Promise<string> {
  const { createInterface } = await import("node:readline/promises");
  const output = new Writable({ write: (_text, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  process.stderr.write(question);
  const closed = new Promise<undefined>((resolve) => lines.on("close", () => resolve(undefined)));
  const answer = await Promise.race([lines.question("").catch(() => undefined), closed]);
  lines.close();
  process.stderr.write("\n");
  if (answer === undefined) throw new CodeTapError("cancelled", "Nothing was changed.");
  return answer.trim();
}
