import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listFolder } from "../../../src/platform/files.ts";
import { variants } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { freePort } from "../../support/ports.ts";
import { setManager } from "../../support/stand-ins.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn } from "../../support/trim.ts";
import { MATRIX } from "../../support/world.ts";

type Status = { installed: boolean; file: string; state: string; pid?: number; copied: string[] };

const ODD_HOME = { codetapHome: `it's "100%" $HOME & more` };

test.each(MATRIX)("under systemd $displayName is found with its key, and outlives each restart", async ({ id }) => {
  const world = await testWorld({ agents: [id], start: false, names: ODD_HOME });
  const manager = setManager(world, "systemctl");
  const profile = join(world.home, ".profile");
  world.sandbox.writeFile(profile, `${readFileSync(profile, "utf8")}export OPENAI_ORG=from-login\n`);
  const env = {
    OPENAI_ORG: "from-login",
    UNRELATED_SECRET: "x",
    CLAUDE_PID: "1",
    CODETAP_PASSWORD: "a long pass phrase",
    NO_PROXY: "dropped",
  };
  const { file, copied } = await json<Status>(world, ["service", "install"], { env });
  expect(copied).toEqual(expect.arrayContaining(["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SCRIPTED_API_KEY"]));
  expect(readFileSync(file, "utf8")).not.toContain("made-up");
  expect(manager().linger).toBe(true);
  const stored = join(world.codetapHome, "service", "env");
  expect(readFileSync(stored, "utf8")).not.toMatch(/OPENAI_ORG|UNRELATED|CLAUDE_PID/);
  expect(statSync(stored).mode & 0o777).toBe(0o600);

  const chat = await Chat.start(world, id);
  await allowedTurn(chat, 'run:echo "[$OPENAI_ORG $INVOCATION_ID]"');
  expect(await chat.tool("echo")).toMatchObject({ output: expect.stringContaining("[from-login ]") });
  const { pid } = await chat.session();
  await chat.hold("restart");
  const first = manager().pid;
  // From a shell that has none of the keys.
  const bare = { ...Object.fromEntries(copied.map((name) => [name, undefined])), NO_PROXY: "" };
  const again = await json<Status>(world, ["service", "install"], { env: bare });
  expect(again.copied).toEqual(copied.filter((name) => name !== "NO_PROXY"));
  expect(readFileSync(stored, "utf8")).toContain("a long pass phrase");
  expect(manager().pid).not.toBe(first);
  expect(await printed(world, ["service", "uninstall"])).toContain("Agents left running: 1");
  world.model.release("restart");
  await world.startDaemon();
  await chat.replied("released restart");
  expect(await chat.session()).toMatchObject({ pid });
});

test.each(variants(["systemctl", "launchctl"]))("with %s, each command goes through the service", async (command) => {
  const world = await testWorld({ agents: [], names: ODD_HOME });
  const manager = setManager(world, command);
  const status = (): Promise<Status> => json(world, ["service", "status"]);
  const expectOwned = async (): Promise<void> =>
    expect(await status()).toMatchObject({ state: "running", pid: manager().pid ?? "none" });
  expect(await status()).toMatchObject({ installed: false });

  // The daemon that runs is handed over, on the port that the phone knows.
  const { file } = await json<Status>(world, ["service", "install"], { env: { CODETAP_PORT: undefined } });
  await expectOwned();
  expect(await world.api.daemon()).toMatchObject({ pid: manager().pid });
  expect(await printed(world, ["stop"])).toContain("Its service starts it again");
  expect(await status()).toMatchObject({ installed: true, state: "stopped" });

  // An upgrade has taken away the copy that the service ran.
  const script = join(world.codetapHome, "service", "start");
  const written = readFileSync(script, "utf8");
  world.sandbox.writeFile(script, written.replaceAll("codetap.js", "gone.js"));
  await printed(world, ["-A"]);
  await expectOwned();
  expect(readFileSync(script, "utf8")).toBe(written);
  const before = manager().pid;
  await printed(world, ["--public-url", "https://codetap.example.com"]);
  await expectOwned();
  expect(manager().pid).not.toBe(before);

  await printed(world, ["service", "uninstall"]);
  expect([file, join(world.codetapHome, "service"), world.paths.socket].filter(existsSync)).toEqual([]);
  expect(manager().pid).toBeUndefined();
  expect(await printed(world, ["service", "uninstall"])).toContain("No service is installed");
});

test("a service that cannot work says why, and stands in nobody's way", async () => {
  const world = await testWorld({ agents: [] });
  const install = ["service", "install"];
  setManager(world, "systemctl", { unreachable: true });
  expect(await refusal(world, 1, install)).toMatch(/Failed to connect to bus.*log in directly/);
  expect(listFolder(join(world.home, ".config/systemd/user"))).toEqual([]);
  await world.api.health();

  // The config's port comes before the one in use, and a refusal to linger is a warning.
  setManager(world, "systemctl", { refusesLinger: true });
  const stored = join(world.codetapHome, "service", "env");
  const port = await freePort();
  world.sandbox.writeFile(world.paths.config, JSON.stringify({ port }));
  expect(await world.cli(install, { env: { CODETAP_PORT: undefined } })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`:${port}`),
    stderr: expect.stringMatching(/Warning: at your last logout[^]*enable-linger/),
  });
  expect(readFileSync(stored, "utf8")).not.toContain("CODETAP_PORT");

  for (const [line, variable] of [
    ["service install", "CODETAP_LAUNCH"],
    ["service install", "CLAUDECODE"],
    ["service uninstall", "CODEX_THREAD_ID"],
    ["uninstall", "GEMINI_CLI"],
  ] as const)
    expect(await refusal(world, 1, line.split(" "), { env: { [variable]: "1" } })).toContain("An agent cannot");
  expect(existsSync(stored)).toBe(true);

  await printed(world, ["stop"]);
  const squatter = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await once(squatter, "listening");
  expect(await refusal(world, 1, ["-A"])).toMatch(/Port \d+ is already in use/);
  expect(await world.cli(["service", "status"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/already\s+in/),
  });
  await once(squatter.close(), "close");

  // As under cron, where the manager is out of reach.
  setManager(world, "systemctl", { unreachable: true });
  await printed(world, ["-A"]);
  setManager(world, "systemctl");
  expect(await json(world, ["service", "status"])).toMatchObject({ state: "outside" });
  // At the next login the service finds that daemon. A failure would have it tried for ever.
  expect(await world.sandbox.run(["sh", join(world.codetapHome, "service", "start")])).toMatchObject({ code: 0 });
});
