// `codetap machines`, and each way in which joining fails.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { listFolder } from "../../../src/platform/files.ts";
import type { JoinedMachine } from "../../../src/protocol/joined-machine.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { joinWorld, leaveAll, linkTo, machineIn, OddMachine } from "../../support/machines.ts";
import { freePort } from "../../support/ports.ts";
import { processesOf } from "../../support/processes.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { SSH, sshBetween } from "../../support/sshd.ts";
import { call, ownerToken, pairDevice } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const front = sharedWorld({ agents: [] });
const far = sharedWorld({ agents: [], config: { allowedHosts: ["0.0.0.0"] } });
afterEach(() => leaveAll(front()));

const refused = (...args: string[]): Promise<string> => refusal(front(), 1, ["machines", "add", ...args]);
const farPid = async (name: string): Promise<unknown> =>
  (await call(front(), `GET /api/machines/${name}/api/daemon`, { token: ownerToken(front()) })).json;

test("add, list and remove: the front is a device there for as long as it is joined", async () => {
  expect(await printed(front(), ["machines"])).toContain("No machine is joined");
  const pasted = /Or open \S+/.exec(await printed(far(), ["pair"]))![0];
  expect(await printed(front(), ["machines", "add", pasted, "--name", "Build box"])).toContain(
    `Joined Build box (${far().url})`,
  );
  expect(await printed(front(), ["machines", "list"])).toBe(`Build box  online  ${far().url}  0 waiting\n`);
  expect(await far().api.devices()).toMatchObject([{ name: expect.stringMatching(/^CodeTap on /) }]);
  expect(await refused(pasted)).toMatch(/link was used already.*`codetap pair`/);

  expect(await printed(front(), ["machines", "remove", "build BOX"])).toBe("Removed Build box.\n");
  expect(await far().api.devices()).toEqual([]);
  expect(await refusal(front(), 1, ["machines", "remove", "Build box"])).toContain('no machine "Build box"');
});

test("a wrong address, another protocol and the machine itself are named, and spend no code", async () => {
  const odd = await OddMachine.start();
  const { hash } = new URL(await linkTo(far()));
  expect(await refused(`http://127.0.0.1:${await freePort()}/pair${hash}`)).toMatch(/Nothing listens at http/);
  expect(await refused(`${far().model.url}/pair${hash}`)).toMatch(/Something other than CodeTap answered/);
  expect(await refused(`${far().url.replace("http", "https")}/pair${hash}`)).toMatch(/other than CodeTap/);
  expect(await refusal(front(), 2, ["machines", "add", far().url])).toContain("not a pairing link");
  expect(await refused(await linkTo(front()))).toContain("is this machine itself");
  expect(await front().api.devices()).toEqual([]);
  odd.protocol = 2;
  expect(await refused(odd.link)).toMatch(
    /9\.0\.0 at \S+ speaks protocol 2.*protocol 1\. Upgrade CodeTap on the front/,
  );
  expect(odd.seen.map(({ url }) => url)).toEqual(["/health"]);
  expect(await front().api.machines.add({ link: `${far().url}/pair${hash}` })).toMatchObject({ state: "online" });
});

test("a revoked token is named, and joining again fixes it under the same id and name", async () => {
  const { id } = await joinWorld(front(), far(), "far");
  await far().api.revokeDevice((await far().api.devices())[0]!.id);
  await machineIn(front(), "far", "revoked");
  expect(await printed(front(), ["machines"])).toMatch(/^far {2}revoked .*\n {2}It has revoked this machine's token/);
  expect(await farPid("far")).toEqual({ code: "offline", error: expect.stringContaining("revoked") });

  for (let times = 0; times < 2; times++)
    expect(await front().api.machines.add({ link: await linkTo(far()) })).toMatchObject({
      id,
      name: "far",
      state: "online",
    });
  expect(await far().api.devices()).toHaveLength(1);
});

test("a machine that is upgraded, or replaced by another, is named and is sent no token", async () => {
  const odd = await OddMachine.start();
  await front().api.machines.add({ link: odd.link, name: "odd" });
  odd.protocol = 2;
  odd.seen.length = 0;
  odd.sockets.get("/api/notices")!.close();
  expect((await machineIn(front(), "odd", "incompatible")).problem).toContain("speaks protocol 2");
  Object.assign(odd, { protocol: 1, knowsToken: false });
  expect(await refusal(front(), 1, ["machines", "retry", "odd"])).toMatch(/revoked|protocol 2/);
  await machineIn(front(), "odd", "revoked");
  odd.id = "0".repeat(12);
  expect((await machineIn(front(), "odd", "offline")).problem).toContain("Another CodeTap answers");
  expect(await printed(front(), ["machines", "remove", "odd"])).toContain("run `codetap devices revoke d` there");
  expect(odd.seen.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test("plain HTTP outside loopback and a tailnet takes --insecure, which like ssh is not for a phone", async () => {
  // Not a loopback address, though the system leads it there.
  const link = await linkTo(far(), far().url.replace("127.0.0.1", "0.0.0.0"));
  expect(await refused(link)).toMatch(/plain HTTP outside a tailnet.*--insecure/);
  const phone = front().apiWith((await pairDevice(front())).token);
  for (const body of [{ link, insecure: true }, { ssh: "build" }])
    await expect(phone.machines.add(body)).rejects.toMatchObject({ code: "forbidden" });
  const { code, stderr } = await front().cli(["machines", "add", link, "--insecure"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("not encrypted") });
});

test("through ssh: each failure is named, a destination stays an argument, and no ssh outlives the daemon", async () => {
  await sshBetween(front(), far());
  expect(await refused("--ssh", SSH.wrongKey)).toMatch(/Permission denied.*use a key/);
  expect(await refused("--ssh", SSH.unknownHost)).toMatch(/Host key verification failed.*Run `ssh unknown-host` once/);
  expect(await refused("--ssh", SSH.noForwarding, await linkTo(far()))).toContain("forwards no ports");
  const mark = join(front().home, "ran");
  front().sandbox.writeFile(`${mark}.sh`, `#!/bin/sh\ntouch ${mark}\n`, 0o755);
  for (const link of [[], [await linkTo(far())]])
    await front().cli(["machines", "add", `--ssh=-oProxyCommand=${mark}.sh`, ...link]);
  expect(existsSync(mark)).toBe(false);
  await leaveAll(front());

  const machine = await json<JoinedMachine>(front(), ["machines", "add", "--ssh", SSH.good, "--name", "far"]);
  expect(machine).toMatchObject({ state: "online", ssh: SSH.good, url: far().url });
  const { pid } = await far().api.daemon();
  expect(await farPid("far")).toMatchObject({ pid });

  // With the tunnel's socket deleted, only a new ssh can learn the cause.
  const { run } = front().paths;
  for (const name of listFolder(run)) if (name.startsWith("ssh")) rmSync(join(run, name));
  await far().killDaemon("SIGTERM");
  await waitFor("the cause", async () => (await front().api.machines.list())[0]?.problem?.includes("Nothing listens"));
  await front().killDaemon();
  await waitFor("ssh to end", () => processesOf(front().home).length === 0);
  await Promise.all([front().startDaemon(), far().startDaemon()]);
  await machineIn(front(), "far", "online");
  await leaveAll(front());
  expect(listFolder(front().paths.run).filter((name) => name.startsWith("ssh"))).toEqual([]);
});

test("HTTPS from `codetap cert` is joined by its fingerprint, and by nothing less", async () => {
  const { url, fingerprint } = await json<{ url: string; fingerprint: string }>(far(), ["cert"]);
  const link = await linkTo(far(), url);
  expect(await refused(link)).toMatch(/certificate of https:\S+ is not trusted.*--fingerprint/);
  expect(await refused(link, "--fingerprint", "00".repeat(32))).toContain("another fingerprint");
  await printed(front(), ["machines", "add", link, "--name", "far", "--fingerprint", fingerprint.replaceAll(":", " ")]);
  expect(await farPid("far")).toMatchObject({ url: expect.stringMatching(/^https:/) });
  expect(readFileSync(front().paths.log, "utf8")).not.toContain(new URL(link).hash.slice(1));
});
