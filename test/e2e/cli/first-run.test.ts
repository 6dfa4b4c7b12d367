import { existsSync, readFileSync } from "node:fs";
import { encode } from "uqr";
import { expect, test } from "vitest";
import { expectNothingRunning, json, printed } from "../../support/commands.ts";
import { testWorld } from "../../support/test-world.ts";

const FRESH = { agents: [], start: false };
const QUESTION = "How will your phone reach this machine?";
const ENCRYPTED = "is running at https://";
const TALL = { columns: 80, rows: 60 };

test("asks once how the phone will reach this machine, makes the local network HTTPS, and remembers", async () => {
  const world = await testWorld(FRESH);
  const first = await world.desk([], TALL);
  expect(await first.waitFor("Choose 1 or 2")).toMatch(
    /1 {2}This computer only \(no phone yet\)\n.*2 {2}The local network\n +HTTPS, with a cert/,
  );
  await first.type("yes\r");
  await first.waitFor(/(Choose 1 or 2[^]*){2}/);
  await first.type("2\r");
  expect(await first.exitCode()).toBe(0);
  expect(await world.api.daemon()).toMatchObject({ host: "0.0.0.0" });

  await printed(world, ["stop"]);
  const second = await world.desk([], TALL);
  expect(await second.exitCode()).toBe(0);
  expect(await second.waitFor(ENCRYPTED)).not.toContain(QUESTION);
  expect(await world.api.daemon()).toMatchObject({ host: "0.0.0.0" });
});

test("Ctrl+C at the question starts and stores nothing, and Enter alone chooses this computer", async () => {
  const world = await testWorld(FRESH);
  const left = await world.desk([], TALL);
  await left.waitFor("Choose 1 or 2");
  await left.press("C-c");
  expect(await left.exitCode()).toBe(1);
  await left.close();
  await expectNothingRunning(world);
  expect(existsSync(world.paths.config)).toBe(false);

  const desk = await world.desk([], TALL);
  await desk.waitFor("Choose 1 or 2");
  await desk.press("Enter");
  await desk.waitFor(`is running at ${world.url}\nThis computer only`);
});

test("with no terminal it listens on loopback and leaves the question for later", async () => {
  const world = await testWorld(FRESH);
  expect(await json(world, [])).toMatchObject({ host: "127.0.0.1", url: world.url, adapters: [{}, {}, {}] });
  await (await world.desk([])).waitFor(QUESTION);
});

test("--host moves a running daemon, and keeps the config's comments", async () => {
  const world = await testWorld(FRESH);
  world.sandbox.writeFile(world.paths.config, '\ufeff{\r\n  // Mine\r\n  "allowedHosts": ["desk"],\r\n}\r\n');
  await world.startDaemon();
  expect(await printed(world, ["--host", "0.0.0.0"])).toContain(ENCRYPTED);
  expect(await world.api.daemon()).toMatchObject({ host: "0.0.0.0" });
  expect(await printed(world, ["--host", "127.0.0.1"])).toContain("This computer only");
  expect(await world.api.daemon()).toMatchObject({ host: "127.0.0.1" });
  expect(readFileSync(world.paths.config, "utf8")).toMatch(/\/\/ Mine\r\n[^]*"desk"[^]*"host": "127.0.0.1"/);
});

test("the first screen fits 80 columns, and its QR code is the link, black on white", async () => {
  const world = await testWorld(FRESH);
  const desk = await world.desk(["--host", "127.0.0.1"], TALL);
  expect(await desk.exitCode()).toBe(0);
  const screen = await desk.screen();
  expect(screen.split("\n").filter((line) => line.length > 80)).toEqual([]);

  const { data, size } = encode(/http\S+#\S+/.exec(screen)![0], { border: 2 });
  const drawn = (await desk.tmux.run(["capture-pane", "-p", "-e", "-N"])).split("\n");
  const first = drawn.findIndex((line) => line.includes("\x1b[38;5;16m\x1b[48;5;231m"));
  const rows = drawn.slice(first).map((line) =>
    line
      .replace(/\x1b\[[\d;]*m/g, "")
      .padEnd(size)
      .split("", size),
  );
  const inked = rows.flatMap((row) => ["█▀", "█▄"].map((half) => row.map((cell) => half.includes(cell))));
  expect(inked.slice(0, size)).toEqual(data);
});
