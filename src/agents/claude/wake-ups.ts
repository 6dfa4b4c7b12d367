import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { parseJson, readText, writeAtomic } from "../../platform/files.ts";
import { missedHookPath } from "../shared/hook-script.ts";

const StopHook = z.object({ session_crons: z.array(z.object({ prompt: z.string().catch("") })) });

/** Claude's Stop hook lists the prompts that it has scheduled for itself. They are kept in the launch's folder, for a later daemon. */
export function noteWakeUps(folder: string, payload: unknown): void {
  const hook = StopHook.safeParse(payload).data;
  if (!hook) return;
  ignoreDiskFull(() => writeAtomic(pathIn(folder), JSON.stringify(hook)));
  fs.rmSync(missedHookPath(folder), { force: true });
}

/** A hook that no daemon heard is newer than the last one that was noted. */
export function wakeUps(folder: string): string[] {
  const hooks = [missedHookPath(folder), pathIn(folder)].map(
    (path) => StopHook.safeParse(parseJson(readText(path))).data,
  );
  return hooks.find(Boolean)?.session_crons.map(({ prompt }) => prompt) ?? [];
}

function pathIn(folder: string): string {
  return join(folder, "wake-ups.json");
}
