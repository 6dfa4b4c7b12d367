// tmux runs the popup, so its choice reaches the `codetap attach` that owns the terminal through a file.
import fs from "node:fs";
import { join } from "node:path";
import { readText } from "../../../platform/files.ts";
import { findHome } from "../../../platform/home.ts";

export function leaveChoice(clientPid: number, sessionId: string): void {
  fs.writeFileSync(pathOf(clientPid), sessionId, { mode: 0o600 });
}

export function takeChoice(clientPid: number): string | undefined {
  const sessionId = readText(pathOf(clientPid));
  fs.rmSync(pathOf(clientPid), { force: true });
  return sessionId || undefined;
}

function pathOf(clientPid: number): string {
  return join(findHome().run, `${clientPid}.choice`);
}
