import { once } from "node:events";
import { rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { awaitFirstStart } from "../../../src/agents/opencode/first-start.ts";
import { scratchFolder } from "../scratch.ts";

test("one launch at a time may migrate a database, and the others go once its server listens", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = { host: "127.0.0.1", port: (server.address() as AddressInfo).port };
  await once(server.close(), "close");
  const env = { HOME: scratchFolder() };
  const gone: string[] = [];
  const launch = (name: string, folder = scratchFolder()): Promise<unknown> =>
    awaitFirstStart({ env, version: "1.0.0", folder }, address).then(() => gone.push(name));

  const failing = scratchFolder();
  const [first, second, third] = [launch("first", failing), launch("second"), launch("third")];
  await first;
  rmSync(failing, { recursive: true });
  await second;
  expect(gone).toEqual(["first", "second"]);

  server.listen(address);
  onTestFinished(() => void server.close());
  await Promise.all([third, launch("fourth")]);
  expect(gone).toHaveLength(4);
});
