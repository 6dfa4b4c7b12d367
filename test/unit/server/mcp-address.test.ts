// By chance, about one port in 100 and one id in 300 would hold the digits.
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { newLaunchId } from "../../../src/core/sessions/launch-files.ts";
import { listenOn } from "../../../src/daemon/mcp/ports.ts";

test("neither the port nor the launch's id puts a 401 into an MCP address", async () => {
  const parts: (string | number)[] = Array.from({ length: 5000 }, newLaunchId);
  for (let tries = 0; tries < 1500; tries++) {
    const server = createServer();
    parts.push(await listenOn(server, 0));
    await once(server.close(), "close");
  }
  expect(parts.filter((part) => String(part).includes("401"))).toEqual([]);
});
