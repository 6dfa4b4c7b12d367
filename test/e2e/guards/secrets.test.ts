import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../../src/platform/secrets.ts";
import { Chat } from "../../support/chat.ts";
import { newChat } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { processesOf } from "../../support/processes.ts";
import { testWorld } from "../../support/test-world.ts";
import { call, launchFiles, ownerToken, pairDevice } from "../../support/wire.ts";
import type { World } from "../../support/world.ts";

const PASSWORD = "password-4f1c9e";

function entriesOf(world: World): string[] {
  return readdirSync(world.codetapHome, { recursive: true, encoding: "utf8" });
}

/** Every place of CodeTap's that holds this text: its files, its processes' arguments, and tmux. */
async function placesWith(world: World, secret: string): Promise<string[]> {
  const files = entriesOf(world).filter((name) => lstatSync(join(world.codetapHome, name)).isFile());
  const tmux = (...args: string[]): Promise<string> => world.tmux.run(args);
  const sessions = (await tmux("list-sessions", "-F", "#{session_name}")).trim().split("\n");
  const places = [
    ...files.map((name) => [name.replace(/[0-9a-f]{16}/, "ID"), readFileSync(join(world.codetapHome, name), "latin1")]),
    ["arguments", (await world.sandbox.run(["ps", "-ww", "-o", "args=", "-p", processesOf(world.home).join()])).stdout],
    ["tmux environment", await tmux("show-environment", "-g")],
    ["tmux session", (await Promise.all(sessions.map((name) => tmux("show-environment", "-t", name)))).join()],
    [
      "tmux commands",
      (await tmux("list-panes", "-a", "-F", "#{pane_start_command}")) + (await tmux("show-messages", "-JT")),
    ],
  ];
  return places.flatMap(([name = "", content = ""]) => (content.includes(secret) ? [name] : [])).toSorted();
}

test("two fresh installs have different secrets, and neither takes the other's", async () => {
  const [one, two] = [await testWorld({ agents: [] }), await testWorld({ agents: [] })];
  expect(ownerToken(one)).toMatch(/^[0-9a-f]{64}$/);
  for (const token of [ownerToken(one), (await pairDevice(one)).token]) {
    await expect(two.apiWith(token).devices()).rejects.toMatchObject({ code: "unauthorized" });
  }
});

eachAgent(
  ({ world }) => {
    test("tokens, codes, the password and a launch's environment are only where they must be", async () => {
      const marker = "marker-7d20b1";
      const chat = await newChat(world(), ["--mode", "ask"], { env: { FROM_THE_CALLER: marker } });
      const { code } = await world().api.createPairing();
      const device = await world().apiWith().login(PASSWORD);
      // Mistakes of a client must not put one in the log either.
      await call(world(), `GET /api/sessions/${device.token}?token=${device.token}`, { token: device.token });
      await call(world(), "POST /api/auth/login", { body: `{"password": "${PASSWORD}"` });
      // With the approval open, its hook is running.
      await chat.send("run:env > seen");
      const request = await chat.request("approval");

      const where = (secret: string): Promise<string[]> => placesWith(world(), secret);
      expect(await where(ownerToken(world()))).toEqual(["owner.token"]);
      const launchToken = readFileSync(launchFiles(world())[0]!, "utf8");
      expect(await where(launchToken)).toEqual(["launches/ID/curlrc", "launches/ID/token"]);
      for (const secret of [marker, PASSWORD, device.token, code, code.replaceAll("-", ""), "made-up"]) {
        expect(await where(secret), secret).toEqual([]);
      }
      // The search does see into each kind of place.
      expect(await where(sha256(device.token))).toContainEqual(expect.stringContaining("codetap.db"));
      expect(await where(world().env.PATH!)).toEqual(expect.arrayContaining(["arguments", "tmux environment"]));

      const open = ["", ...entriesOf(world())].filter((name) => {
        const stats = lstatSync(join(world().codetapHome, name));
        return !stats.isSymbolicLink() && !stats.isSocket() && stats.mode & 0o077;
      });
      expect(open).toEqual([]);

      await world().api.answer(request.id, { option: "allow" });
      await chat.tool("env > seen");
      const seen = readFileSync(join(chat.cwd, "seen"), "utf8");
      expect(seen).toContain(`FROM_THE_CALLER=${marker}`);
      for (const secret of [PASSWORD, ownerToken(world()), launchToken]) expect(seen).not.toContain(secret);
    });
  },
  { env: { CODETAP_PASSWORD: PASSWORD } },
);

test("the daemon's own password does not reach an agent started from a phone", async () => {
  const world = await testWorld({ agents: ["claude"], env: { CODETAP_PASSWORD: PASSWORD } });
  const chat = await Chat.start(world, "claude");
  await chat.send("run:env > seen");
  await world.api.answer((await chat.request("approval")).id, { option: "allow" });
  await chat.tool("env > seen");
  const seen = readFileSync(join(chat.cwd, "seen"), "utf8");
  expect(seen).toContain("CODETAP_LAUNCH=");
  expect(seen).not.toContain(PASSWORD);
});
