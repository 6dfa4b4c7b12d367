import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { readMcpAddress } from "../../../src/agents/shared/mcp-address.ts";
import { offerHttp } from "../../../src/core/sessions/launch-files.ts";
import { createEndpoint } from "../../../src/daemon/mcp/endpoint.ts";
import { findHome } from "../../../src/platform/home.ts";
import { isOtherUser } from "../../../src/platform/peer.ts";
import { scratchFolder } from "../scratch.ts";

vi.mock("../../../src/platform/peer.ts");

test("a call that is cancelled while its user is looked up never runs", async () => {
  const scratch = scratchFolder();
  const home = { ...findHome({ CODETAP_HOME: scratch }), socket: join(scratch, "s") };
  const daemon = createServer((_, response) => response.end('{"text": "It ran."}')).listen(home.socket);
  const endpoint = createEndpoint(home).listen(0, "127.0.0.1");
  onTestFinished(() => [daemon, endpoint].forEach((server) => server.close()));
  await once(endpoint, "listening");
  const folder = join(home.launches, "one");
  fs.mkdirSync(folder, { recursive: true });
  offerHttp(folder, `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`, []);
  const { url, headers } = readMcpAddress(folder)!;
  const post = (message: object) => fetch(url, { method: "POST", headers, body: JSON.stringify(message) });
  const call = async (id: number): Promise<string> =>
    (await post({ id, method: "tools/call", params: { name: "any" } })).text();

  expect(await call(1)).toContain("It ran.");
  vi.mocked(isOtherUser).mockImplementation(async () => {
    await post({ method: "notifications/cancelled", params: { requestId: 2 } });
    return false;
  });
  expect(await call(2)).toContain("The call was cancelled.");
});
