import { cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { benchApp } from "./app.ts";
import { benchCheckpoints } from "./checkpoints.ts";
import { benchCommit } from "./commit.ts";
import { benchHistory } from "./history.ts";
import { benchIdle } from "./idle.ts";
import { benchLive } from "./live.ts";
import { benchMentions } from "./mentions.ts";
import { benchRun } from "./run.ts";
import { benchScale } from "./scale.ts";
import { benchStart } from "./start.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { peer: { type: "boolean" }, agent: { type: "string" } },
});

/** Each prints a Markdown table. */
const PARTS: Record<string, () => Promise<void>> = {
  history: () => benchHistory(values.peer ?? false),
  live: benchLive,
  idle: benchIdle,
  run: benchRun,
  app: benchApp,
  start: () => benchStart(values.agent),
  checkpoints: benchCheckpoints,
  mentions: benchMentions,
  commit: benchCommit,
  scale: benchScale,
};
/** It writes 7 GB, so it runs only when named. */
const NAMED_ONLY = ["scale"];

const unknown = positionals.find((name) => !PARTS[name]);
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}
for (const [name, run] of Object.entries(PARTS)) {
  if (positionals.length > 0 ? !positionals.includes(name) : NAMED_ONLY.includes(name)) continue;
  console.log(
    `\n## ${name}: ${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}\n`,
  );
  await run();
}
