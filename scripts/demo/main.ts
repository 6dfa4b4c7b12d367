// The real agent CLIs against the scripted model, in a throw-away home, until Ctrl+C.
import { once } from "node:events";
import { join } from "node:path";
import { styleText } from "node:util";
import { shellQuote } from "../../src/platform/programs.ts";
import { isFree } from "../../test/support/ports.ts";
import { World } from "../../test/support/world.ts";
import { sampleProject } from "./project.ts";
import { demoTurn } from "./turn.ts";

/** Not CodeTap's own port, so that both can run. */
const USUAL_PORT = 3455;

// The handlers stay, since npm passes Ctrl+C on and the second one would cut the clean-up short.
const quit = new Promise<void>((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
});
// Writing fails once the terminal has closed.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

console.log(`\n${styleText(["bold", "inverse"], " CodeTap DEMO ")} The agents are real; the model is a script.`);
console.log("It uses a throw-away home, not your accounts or settings. Commands that you approve do run.\n");

const env: Record<string, string> = (await isFree(USUAL_PORT)) ? { CODETAP_PORT: String(USUAL_PORT) } : {};
const world = await World.create({ start: false, env, model: { improvise: demoTurn } });
try {
  await Promise.race([show(), quit]);
} finally {
  await world.dispose();
  console.log("\nThe demo has ended, and its files are removed.");
}

async function show(): Promise<void> {
  const cwd = await sampleProject(world);
  const start = world.sandbox.spawn([...world.codetap, ...process.argv.slice(2)], "inherit", { cwd });
  await once(start, "exit");
  if (start.exitCode !== 0) {
    process.exitCode = start.exitCode ?? 1;
    return;
  }
  // So that the phone opens on something to talk to.
  await world.api.start({ cwd });
  const codetap = writeLauncher(cwd);
  console.log(`
A session is ready in the sample project. Open it on the phone and send any prompt.
In another terminal:

  ${codetap} --continue            the same session, in the agent's own interface
  ${codetap} new --adapter codex   another agent; any codetap command works

Press Ctrl+C here to end the demo.`);
  await quit;
}

/** A `codetap` that reaches the demo, and keeps the caller's own keys and home out of its agents. */
function writeLauncher(cwd: string): string {
  const path = join(world.home, "codetap");
  const variables = Object.entries(world.env).map(([name, value]) => shellQuote(`${name}=${value}`));
  const command = world.codetap.map(shellQuote);
  const words = ["exec env -i", ...variables, 'TERM="$TERM" COLORTERM="$COLORTERM"', ...command, '"$@"'];
  world.sandbox.writeFile(path, `#!/bin/sh\ncd ${shellQuote(cwd)} && ${words.join(" ")}\n`, 0o755);
  return path;
}
