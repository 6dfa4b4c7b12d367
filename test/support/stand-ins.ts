// Programs that a test must not reach for real. Each keeps its state in a file of the world's home.
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../src/platform/files.ts";
import { isAlive } from "../../src/platform/processes.ts";
import type { ServeConfig } from "../../src/platform/tailscale/settings.ts";
import { REPOSITORY } from "./programs.ts";
import type { World } from "./world.ts";

export const TAILNET_NAME = "desk.tail1234.ts.net";
export const CONNECTED = {
  BackendState: "Running",
  Self: { DNSName: `${TAILNET_NAME}.` },
  CertDomains: [TAILNET_NAME],
};

export function setTailscale(world: World, state: object): () => { serve: object; calls: string[] } {
  return standIn(world, "tailscale", "tailscale", { status: CONNECTED, serve: {}, calls: [], ...state });
}

/** With the settings that last only as long as their commands. */
export async function serveStatus({ sandbox }: World): Promise<ServeConfig> {
  const env = { TAILSCALE_BE_CLI: "1" };
  return JSON.parse(await sandbox.output(["tailscale", "serve", "status", "--json"], { env })) as ServeConfig;
}

/** Takes the machine's own managers off the world's PATH. */
export function setManager(
  world: World,
  command: "systemctl" | "launchctl",
  state: object = {},
): () => { pid?: number; enabled?: string; linger?: boolean } {
  for (const name of ["systemctl", "launchctl"]) rmSync(join(world.env.PATH!, name), { force: true });
  const withSocket = { ...state, tmuxSocket: world.paths.tmuxSocket };
  standIn(world, "loginctl", "service-manager", withSocket);
  return standIn(world, command, "service-manager", withSocket);
}

/** The calls of `caffeinate` and `systemd-inhibit` that still hold. Every world has stand-ins for the two. */
export function sleepHolders(home: string): { pid: number; call: string }[] {
  const calls = [...(readText(join(home, "awake")) ?? "").matchAll(/^(\d+) (.*)$/gm)];
  return calls.map(([, pid, call = ""]) => ({ pid: Number(pid), call })).filter(({ pid }) => isAlive(pid));
}

function standIn<State>(world: World, command: string, name: string, state: object): () => State {
  const [link, path] = [join(world.env.PATH!, command), join(world.home, `${name}.json`)];
  rmSync(link, { force: true });
  symlinkSync(join(REPOSITORY, "test", "support", `${name}.mjs`), link);
  world.sandbox.writeFile(path, JSON.stringify(state));
  return () => JSON.parse(readFileSync(path, "utf8")) as State;
}
