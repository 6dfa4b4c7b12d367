import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newRecord } from "../../../src/core/sessions/records.ts";
import { openStore } from "../../../src/core/store/store.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import type { Pairing } from "../../../src/protocol/machine.ts";
import { expectNoAgent, json, printed, refusal } from "../../support/commands.ts";
import { sharedWorld } from "../../support/shared-world.ts";

describe("with no daemon, and starting none", () => {
  const world = sharedWorld({ agents: [], start: false });

  test("every command has its own help, and takes --json", async () => {
    const help = await printed(world(), ["--help"]);
    const listed = [...help.split(/Commands:|Examples:/)[1]!.matchAll(/^ {2}(?!help )(\w+)/gm)].map(
      ([, name]) => name!,
    );
    const promised = "serve stop new attach show send inbox answer interrupt close pair devices".split(" ");
    expect(listed).toEqual(expect.arrayContaining(promised));
    for (const name of [...listed, "devices revoke"]) {
      const text = await printed(world(), [...name.split(" "), "--help"]);
      expect(text).toMatch(new RegExp(`^Usage: codetap ${name}(\\|\\w+)? .*\n\n\\w+,? [^]*--json`));
    }
    expect(await printed(world(), ["--version"])).toMatch(/^\d+\.\d+\.\d+\n$/);
    expect(existsSync(world().codetapHome)).toBe(false);
  });

  test.each([
    ["nwe", /no command "nwe".*--help/],
    ["new --nope", /unknown option '--nope'[^]*--help/],
    ["send", /missing required argument/],
    ["show x --limit many", /Give a number from 1 to 1000/],
    ["--resume x --continue", /cannot be used with/],
    ["--adapter codex", /--adapter does not go with `codetap` alone.*`codetap new`/],
    ["--host 127.0.0.1 pair", /--host does not go with `codetap pair`/],
    ["--host everywhere", /not an IP address of this machine. Use 127.0.0.1/],
    ["--host 192.0.2.1", /not an IP address of this machine/],
  ])("`codetap %s` is wrong usage", async (line, message) => {
    expect(await refusal(world(), 2, line.split(" "))).toMatch(message);
    expect(existsSync(world().codetapHome)).toBe(false);
  });
});

describe("with a daemon", () => {
  const world = sharedWorld({ agents: ["claude"] });

  test.each<[string, 1 | 2, RegExp]>([
    ["new --adapter cursor", 2, /no adapter "cursor". Choose one of: claude, codex, gemini/],
    ["-A --adapter cursor", 2, /no adapter "cursor"/],
    ["new --mode fast", 2, /no mode "fast". Choose one of: plan/],
    ["new --adapter codex", 1, /Codex was not found.*npm install -g @openai\/codex/],
    ...["show x", "attach x", "send x hello", "interrupt x", "close x", "--json --resume x"].map(
      (line): [string, 1, RegExp] => [line, 1, /no session "x". `codetap history` lists/],
    ),
    ["attach", 1, /no live session.*codetap new/],
    ["answer x allow", 1, /no request "x". `codetap inbox`/],
    ["devices revoke x", 1, /no device "x". `codetap devices`/],
  ])("`codetap %s` ends with %i, the cause and the fix", async (line, status, message) => {
    expect(await refusal(world(), status, line.split(" "))).toMatch(message);
    await expectNoAgent(world());
  });

  test("a working folder that has been removed is named", async () => {
    const cwd = join(world().home, "removed");
    world().sandbox.makeFolder(cwd);
    const result = await world().sandbox.run(["sh", "-c", 'rmdir "$PWD"; exec "$@" new', "sh", ...world().codetap], {
      cwd,
    });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("current folder no longer exists") });
  });

  test("a prefix of two ids is refused, with both", async () => {
    // Real ids are random, so none could be made to start alike.
    const db = new Database(world().paths.database);
    const store = openStore(db);
    for (const id of ["twin-1", "twin-2"])
      store.sessions.save(newRecord({ id, adapter: "claude", cwd: world().home, modifiedAt: Date.now() }));
    db.close();
    expect(await refusal(world(), 2, ["close", "twin"])).toMatch(/twin-1, twin-2.*Give more of it/);
  });

  test("`pair` gives a code that works, `devices` lists the device, and `devices revoke` removes it", async () => {
    expect(await printed(world(), ["devices"])).toContain("No device is paired");
    const [, code] = /\/pair#(\S+)/.exec(await printed(world(), ["pair"])) ?? [];
    const { deviceId } = await world().apiWith().pair(code!, "Pixel");
    await world()
      .apiWith()
      .pair((await json<Pairing>(world(), ["pair"])).code, "iPad");
    expect(await printed(world(), ["devices"])).toMatch(new RegExp(`^${deviceId}  Pixel  paired .*\n\\w+  iPad `));
    await printed(world(), ["devices", "revoke", deviceId]);
    expect(await json(world(), ["devices"])).toMatchObject([{ name: "iPad" }]);
  });
});
