import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { testWorld } from "./test-world.ts";
import type { World } from "./world.ts";

/** The browser of the tests leads it to loopback. */
export const LAN_ADDRESS = "192.168.77.2";
const PHONE = "192.168.77.50";

/** From now on the daemon's machine has this address, and every new TCP connection seems to come from the peer. */
export function setLan(world: World, lan: { own: string; peer?: string }): void {
  world.sandbox.writeFile(join(world.home, "lan.json"), JSON.stringify(lan));
}

/** A daemon that listens on a made-up local network. Nothing leaves loopback. The CLI still reaches it by its socket. */
export async function lanWorld(config: object = {}): Promise<World> {
  const world = await testWorld({ agents: [], start: false, config: { host: "0.0.0.0", ...config } });
  await startOnLan(world);
  return world;
}

export async function startOnLan(world: World): Promise<void> {
  setLan(world, { own: LAN_ADDRESS });
  const preload = pathToFileURL(join(import.meta.dirname, "lan.mjs")).href;
  await world.startDaemon({ env: { NODE_OPTIONS: `--import=${preload}` } });
  setLan(world, { own: LAN_ADDRESS, peer: PHONE });
}
