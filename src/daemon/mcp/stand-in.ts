// Serves the agents' MCP port while no daemon runs, so that no other program can take it, an agent that is starting
// still gets its tools, and a call waits for the next daemon. The port comes as descriptor 3.
import fs from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { readPid } from "../../core/sessions/launch-files.ts";
import { findHome } from "../../platform/home.ts";
import { isAlive } from "../../platform/processes.ts";
import { tryConnect } from "../../platform/sockets.ts";
import { createEndpoint } from "./endpoint.ts";
import { launchPorts, standInSocket } from "./handover.ts";

const LOOK_MS = 2000;

const home = findHome();
const endpoint = createEndpoint(home).listen({ fd: 3 }, () => {
  const { port } = endpoint.address() as AddressInfo;
  const path = standInSocket(home, port);
  const door = createServer((daemon) => {
    leave();
    daemon.destroy();
  }).on("error", () => undefined);
  const looking = setInterval(() => void look(), LOOK_MS);
  openDoor();

  function openDoor(): void {
    door.close();
    fs.rmSync(path, { force: true });
    door.listen(path);
  }

  async function look(): Promise<void> {
    if (!(await isNeeded(port))) leave();
    else if (endpoint.listening && !fs.existsSync(path)) openDoor();
  }

  /** The process ends once the calls that it has taken are answered. */
  function leave(): void {
    clearInterval(looking);
    door.close();
    endpoint.close();
  }
});

/** Whether an agent with this port may still run. Its folder does not tell, since only a daemon removes that. */
async function isNeeded(port: number): Promise<boolean> {
  const pids = launchPorts(home).flatMap((one) => (one.port === port ? [readPid(one.folder)] : []));
  if (pids.some((pid) => pid && isAlive(pid))) return true;
  if (!pids.includes(undefined)) return false;
  // The other agents are in tmux. If its socket was deleted, the server may still run.
  return !fs.existsSync(home.tmuxSocket) || Boolean((await tryConnect(home.tmuxSocket))?.destroy());
}
