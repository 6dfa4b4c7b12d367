import { randomInt } from "node:crypto";
import { createServer } from "node:net";

/** A world's port is free while its daemon is down. So each worker has its own range, and gives no port out twice. */
const FIRST = 12_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 8) * 1000;
const given = new Set<number>();

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
}

/** From below the ports of tasks, of previews and of the system, so that no connection takes the port while the daemon restarts. */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < 100; tries++) {
    const port = randomInt(FIRST, FIRST + 1000);
    if (given.has(port)) continue;
    given.add(port);
    if (await isFree(port)) return port;
  }
  throw new Error("Found no free port on loopback");
}
