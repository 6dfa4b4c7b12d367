import fs from "node:fs";
import { poll } from "../../platform/async.ts";
import { parseJson, readText } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import type { Service } from "../../platform/service/manager.ts";
import { installedService, serviceFiles, writeStartScript } from "../../platform/service/service.ts";
import { oneLine } from "../../protocol/text.ts";

/** What a daemon tells the command that started it. */
export type StartReport = { ready: true } | { ready: false; code: string; error: string };

const START_MS = 60_000;

/** Undefined with no service, and where its manager is out of reach, as under cron. */
export async function startIfService(home: Home, answers: () => Promise<boolean>): Promise<StartReport | undefined> {
  const service = installedService(home);
  if (!service || !fs.existsSync(serviceFiles(home).script)) return undefined;
  // What it names may be gone, while this copy is known to run.
  writeStartScript(home);
  return startService(service, home, answers).catch(() => undefined);
}

/** Rejects only if the manager refuses. */
export async function startService(
  service: Service,
  home: Home,
  answers: () => Promise<boolean>,
): Promise<StartReport> {
  fs.rmSync(serviceFiles(home).failure, { force: true });
  await service.start();
  const report = await poll(
    async () => ((await answers()) ? { ready: true as const } : lastFailure(home)),
    START_MS,
    50,
  );
  const error = `The service did not start CodeTap. Run \`sh ${serviceFiles(home).script}\` to see why.`;
  return report ?? { ready: false, code: "internal", error };
}

/** A service has no command waiting for its report, so it leaves a bad one in a file: the daemon as JSON, the script as text. */
export function lastFailure(home: Home): (StartReport & { ready: false }) | undefined {
  const text = readText(serviceFiles(home).failure);
  if (text === undefined) return undefined;
  if (text.startsWith('{"ready":false')) return parseJson(text) as StartReport & { ready: false };
  const error = `Its program does not run (${oneLine(text, 300) || "no answer"}). Run \`codetap service install\`.`;
  return { ready: false, code: "unavailable", error };
}
