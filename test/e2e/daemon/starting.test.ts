// What can go wrong as the daemon starts.
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { MIGRATIONS } from "../../../src/platform/sqlite/migrations.ts";
import type { DaemonInfo } from "../../../src/protocol/machine.ts";
import { expectNothingRunning, json, printed, refusal } from "../../support/commands.ts";
import { processesOf } from "../../support/processes.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor, type World } from "../../support/world.ts";

const STOPPED = { agents: [], start: false };

/** In the foreground and from a command alike, with nothing left running. */
async function expectFailure(world: World, message: RegExp, env: Record<string, string> = {}): Promise<void> {
  for (const args of [["serve"], ["-A"]]) expect(await refusal(world, 1, args, { env })).toMatch(message);
  await expectNothingRunning(world);
}

test("a port in use is named, and the next start works once it is free", async () => {
  const world = await testWorld(STOPPED);
  const port = Number(world.env.CODETAP_PORT);
  const listener = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void listener.close());
  await once(listener, "listening");
  await expectFailure(world, new RegExp(`Port ${port} is already in use.*CODETAP_PORT`));
  await once(listener.close(), "close");
  expect(await json(world, ["-A"])).toEqual([]);
});

test.each(["tmux", "curl"])("with no %s, it says how to install it", async (name) => {
  const world = await testWorld(STOPPED);
  rmSync(join(world.env.PATH!, name));
  await expectFailure(world, new RegExp(`${name} was not found.* (install|add|-S) ${name}`));
});

test("a tmux that is too old, or does not run, is named", async () => {
  const world = await testWorld(STOPPED);
  const tmux = join(world.env.PATH!, "tmux");
  world.sandbox.writeFile(tmux, "#!/bin/sh\necho tmux 2.9a\n", 0o755);
  await expectFailure(world, /tmux 2.9 is too old. Install tmux 3.2 or later/);
  world.sandbox.writeFile(tmux, "#!/bin/sh\necho libevent is missing >&2; exit 127\n", 0o755);
  await expectFailure(world, /tmux does not run \(libevent is missing\). Install tmux/);
});

describe("a broken setting", () => {
  const world = sharedWorld(STOPPED);

  test.each([
    ['{\n  "port": 1\n  "host": "127.0.0.1"\n}', /config.json is not valid JSON \(line 3: comma expected\)/],
    ['{"adapters": {"codex": {"extraArgs": "-x"}}}', /config.json has a mistake \(adapters.codex.extraArgs: .*array/],
    ['{"defaultAdapter": "cursor"}', /config.json has a mistake \(there is no adapter "cursor"; there are claude, /],
  ])("in the config %j is named, and the file is left alone", async (text, message) => {
    world().sandbox.writeFile(world().paths.config, text);
    await expectFailure(world(), message);
    expect(readFileSync(world().paths.config, "utf8")).toBe(text);
    rmSync(world().paths.config);
  });

  test("in CODETAP_PORT or CODETAP_HOME is named", async () => {
    await expectFailure(world(), /CODETAP_PORT is "http". Set it to a number/, { CODETAP_PORT: "http" });
    const file = join(world().home, ".profile");
    await expectFailure(world(), /.profile cannot be used.*Set CODETAP_HOME/, { CODETAP_HOME: file });
  });
});

test("a database of a newer CodeTap is refused and left as it is", async () => {
  const world = await testWorld(STOPPED);
  mkdirSync(dirname(world.paths.database));
  const newer = [...MIGRATIONS, "CREATE TABLE later (id)"];
  new Database(world.paths.database, newer).close();
  const before = readFileSync(world.paths.database);
  await expectFailure(world, /codetap.db was written by a newer CodeTap.*Upgrade CodeTap/);
  expect(readFileSync(world.paths.database).equals(before)).toBe(true);
});

test("a second daemon for one CODETAP_HOME is refused, and the first is unharmed", async () => {
  const world = await testWorld({ agents: [] });
  const { pid } = await world.api.daemon();
  const said = await refusal(world, 1, ["serve"], { env: { CODETAP_PORT: "0" } });
  expect(said).toContain(`already running for ${world.codetapHome}. Stop it with \`codetap stop\``);
  expect(await json(world, [])).toMatchObject({ pid });
});

test("several commands at once start one daemon, also after a crash", async () => {
  const world = await testWorld(STOPPED);
  for (const _ of ["fresh", "over the socket of a killed one"]) {
    const answers = await Promise.all([1, 2, 3, 4].map(() => json<DaemonInfo>(world, [])));
    const { pid } = await world.api.daemon();
    expect(answers.map((answer) => answer.pid)).toEqual([pid, pid, pid, pid]);
    await waitFor("the others to end", () => processesOf(world.home).join() === `${pid}`);
    await world.killDaemon();
  }
});

test("Ctrl+C ends `serve` in good order", async () => {
  const world = await testWorld(STOPPED);
  const desk = await world.desk(["serve", "--host", "127.0.0.1"]);
  await desk.waitFor(`CodeTap is running at ${world.url}`);
  await desk.press("C-c");
  expect(await desk.exitCode()).toBe(0);
  await desk.close();
  await expectNothingRunning(world);
  expect(await printed(world, ["stop"])).toBe("CodeTap is not running.\n");
});
