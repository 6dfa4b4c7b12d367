/** Only a yes counts. */
export async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => lines.on("close", () => resolve("")));
  const answer = await Promise.race([lines.question(question).catch(() => ""), closed]);
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
