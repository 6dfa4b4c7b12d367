import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { MCP_ADDRESS_FILE, UNAUTHORIZED } from "../../agents/shared/mcp-address.ts";
import { LOOPBACK } from "../../platform/config.ts";
import { definedEnv, type Home } from "../../platform/home.ts";
import type { Log } from "../../platform/log.ts";
import { findNodeInShell } from "../../platform/node.ts";
import { tryConnect } from "../../platform/sockets.ts";
import { createEndpoint } from "./endpoint.ts";
import { launchPorts, standInSocket } from "./handover.ts";

const RETRY_MS = 100;
/** After this, a port is taken to be another program's, and new launches get another. */
const HANDOVER_MS = 3000;
const SLOW_RETRY_MS = 2000;

/**
 * The loopback port of the MCP endpoint. An agent cannot be told a new one, so it is apart from the app's port, and is
 * never let go while an agent has it: a shell holds it too, and becomes the stand-in when the daemon ends.
 */
export class McpPorts {
  readonly #home: Home;
  readonly #log: Log;
  readonly #standIn: string;
  readonly #servers: Server[] = [];
  #current: Promise<number> | undefined;
  #taken: Promise<unknown> = Promise.resolve();
  #isStopped = false;

  /** `standIn` is the path of the built `stand-in.ts`. */
  constructor(home: Home, log: Log, standIn: string) {
    this.#home = home;
    this.#log = log;
    this.#standIn = standIn;
  }

  /** Takes back the ports of the agents that an earlier daemon left. */
  start(): void {
    const taking = launchPorts(this.#home).map(({ port }) => port);
    const all = Promise.all([...new Set(taking)].map((port) => this.#takeBack(port)));
    this.#taken = Promise.race([all, sleep(HANDOVER_MS, undefined, { ref: false })]);
  }

  /** The address to give a new launch. Undefined if no port can be opened. */
  async origin(): Promise<string | undefined> {
    await this.#taken;
    try {
      return `http://${LOOPBACK}:${await (this.#current ??= this.#listen(0))}`;
    } catch (error) {
      this.#log.error({ err: error }, "Could not open a port for MCP");
      return (this.#current = undefined);
    }
  }

  /** The holder keeps the port open, so new connections wait until the stand-in takes them. */
  stop(): void {
    this.#isStopped = true;
    for (const server of this.#servers) server.close();
  }

  async #takeBack(port: number): Promise<void> {
    const began = performance.now();
    while (!this.#isStopped && launchPorts(this.#home).some((one) => one.port === port)) {
      // The stand-in lets go of the port when we connect, and then hangs up.
      const standIn = await tryConnect(standInSocket(this.#home, port));
      if (standIn) await new Promise((resolve) => standIn.resume().once("close", resolve));
      if (await this.#listen(port).catch(() => undefined)) return void (this.#current ??= Promise.resolve(port));
      await sleep(performance.now() - began < HANDOVER_MS ? RETRY_MS : SLOW_RETRY_MS, undefined, { ref: false });
    }
  }

  async #listen(wanted: number): Promise<number> {
    const server = createEndpoint(this.#home);
    const port = await listenOn(server, wanted);
    this.#servers.push(server);
    this.#hold(server);
    return port;
  }

  /** The shell's input ends when this process does, however that comes about. */
  #hold(server: Server): void {
    const script = [
      "read -r _",
      findNodeInShell(),
      `for address in "$1"/*/${MCP_ADDRESS_FILE}; do [ ! -f "$address" ] || exec "$node" "$0"; done`,
    ].join("\n");
    const { HOME, PATH } = process.env;
    const holder = spawn("/bin/sh", ["-c", script, this.#standIn, this.#home.launches], {
      cwd: "/",
      env: definedEnv({ HOME, PATH, CODETAP_HOME: this.#home.root }),
      stdio: ["pipe", "ignore", "ignore", descriptorOf(server)],
      detached: true,
    });
    holder.on("error", (err) => this.#log.error({ err }, "Could not start the holder of the MCP port"));
    holder.on("exit", (_code, signal) => signal && server.listening && this.#hold(server));
  }
}

/** With 0 for `wanted`, it finds a port that is fit for an MCP address. */
export async function listenOn(server: Server, wanted: number): Promise<number> {
  await once(server.listen(wanted, LOOPBACK), "listening");
  const { port } = server.address() as AddressInfo;
  if (wanted || !String(port).includes(UNAUTHORIZED)) return port;
  await once(server.close(), "close");
  return listenOn(server, 0);
}

/** Node has no public way to get a server's file descriptor. */
function descriptorOf(server: Server): number {
  return z.object({ fd: z.int().min(0) }).parse(Reflect.get(server, "_handle")).fd;
}
