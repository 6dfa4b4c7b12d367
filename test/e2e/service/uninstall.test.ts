import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listFolder } from "../../../src/platform/files.ts";
import { writeServiceEnv } from "../../../src/platform/service/service.ts";
import { Chat } from "../../support/chat.ts";
import { expectNothingRunning, json, printed } from "../../support/commands.ts";
import { agentSettings } from "../../support/homes.ts";
import { joinWorld } from "../../support/machines.ts";
import { setManager, setTailscale, TAILNET_NAME } from "../../support/stand-ins.ts";
import { git, Job } from "../../support/tasks.ts";
import { testWorld } from "../../support/test-world.ts";
import { png, upload } from "../../support/uploads.ts";
import type { World } from "../../support/world.ts";

const USERS_OWN = {
  TCP: { 443: { HTTPS: true } },
  Web: { [`${TAILNET_NAME}:443`]: { Handlers: { "/": { Proxy: "http://127.0.0.1:3000" } } } },
};

/** The files outside CodeTap's home that name it, but for the records of the agents and of the stand-ins. */
async function traces(world: World): Promise<string[]> {
  const [names, texts] = await Promise.all([
    world.sandbox.run(["find", ".", "-ipath", "*codetap*"]),
    world.sandbox.run(["grep", "-rliI", "codetap", "."]),
  ]);
  const isRecord =
    /^\.\/(state|awake|service-manager\.json|\.tmp|\.claude\/backups|\.gemini\/tmp\/[^/]+\/(chats|logs\.json))(\/|$)/;
  return `${names.stdout}${texts.stdout}`.split("\n").filter((path) => path && !isRecord.test(path));
}

test("`uninstall` leaves nothing of ours outside CODETAP_HOME, and all that is the user's", async () => {
  // A long home has its sockets in /tmp.
  const world = await testWorld({ start: false, names: { codetapHome: `state/${"long".repeat(20)}` } });
  const [manager, tailscale] = [setManager(world, "systemctl"), setTailscale(world, { serve: USERS_OWN })];
  const cwd = await world.project();
  const enablement = join(world.home, ".gemini/extensions/extension-enablement.json");
  world.sandbox.writeFile(enablement, '{\n  "mine": { "overrides": ["!/*"] }\n}\n');
  const unspaced = (): string[] =>
    [...agentSettings(world.home), readFileSync(enablement, "utf8")].map((text) => text.replace(/\s/g, ""));
  const before = unspaced();

  for (const line of ["service install", "--tailscale", "hooks install", "mcp install"])
    await printed(world, line.split(" "));
  const chat = await Chat.start(world, "gemini", { cwd });
  await world.api.send(chat.id, { id: "1", text: "say:seen", uploads: [await upload(chat, "a.png", png(8))] });
  await chat.replied("seen");
  await chat.close();
  expect((await traces(world)).join("\n")).toMatch(/codetap-uploads/);

  // The agent's home is known from the session, although this shell names another.
  const { removed } = await json<{ removed: string[] }>(world, ["uninstall"], { env: { GEMINI_CLI_HOME: cwd } });
  expect(removed).toHaveLength(11);
  expect(await traces(world)).toEqual([]);
  expect(unspaced()).toEqual(before);
  expect(tailscale().serve).toEqual(USERS_OWN);
  expect([manager().pid, manager().enabled]).toEqual([undefined, undefined]);
  expect([world.paths.run, world.paths.database].map(existsSync)).toEqual([false, true]);
  await expectNothingRunning(world);
  expect(await printed(world, ["uninstall"])).toContain("Nothing was removed");
});

test("what cannot be removed or may hold work is named, and stops nothing else", async () => {
  const world = await testWorld({ agents: ["claude"] });
  const cwd = await world.project();
  const finished = async (branch: string): Promise<Job> => {
    const job = await Job.create(world, { cwd, branch, brief: `write:${branch}.txt`, permissionMode: "edit" });
    await job.until("ready");
    return job;
  };
  const [landed, open] = await Promise.all([finished("landed"), finished("open")]);
  await world.api.tasks.land(landed.id);
  for (const adapter of ["claude", "gemini"]) await printed(world, ["hooks", "install", "--adapter", adapter]);
  world.sandbox.writeFile(join(world.home, ".claude/settings.json"), "{ broken");
  expect(await world.cli(["uninstall"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Removed the hooks from the settings of gemini"),
    stderr: expect.stringMatching(
      /Left the hooks in the settings of claude.*not valid JSON.*\n.*branch open.*task remove/,
    ),
  });
  expect(await git(world, cwd, "branch", "--format=%(refname:short)")).toBe("main\nopen\n");
  expect([landed.chat.has("landed.txt"), open.chat.has("open.txt")]).toEqual([false, true]);
  expect(listFolder(join(world.codetapHome, "guests"))).toEqual(["claude"]);
});

test("Tailscale's setting goes if only the service knows the port, and is named if nothing does", async () => {
  const world = await testWorld({ agents: [], start: false });
  const port = Number(world.env.CODETAP_PORT);
  const Web = { [`${TAILNET_NAME}:443`]: { Handlers: { "/": { Proxy: `http://127.0.0.1:${port}` } } } };
  setTailscale(world, { serve: { ...USERS_OWN, Web } });
  world.sandbox.writeFile(world.paths.config, JSON.stringify({ publicUrl: `https://${TAILNET_NAME}` }));
  const env = { CODETAP_PORT: undefined };
  expect(await world.cli(["uninstall"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("tailscale serve --https=443 off"),
  });
  writeServiceEnv(world.paths, { CODETAP_PORT: String(port) });
  expect(await printed(world, ["uninstall"], { env })).toContain("Removed Tailscale's setting");
});

test("a joined machine revokes this one's token, and one that is away is named with the fix", async () => {
  const [front, far, away] = await Promise.all([
    testWorld({ agents: [] }),
    testWorld({ agents: [] }),
    testWorld({ agents: [] }),
  ]);
  await joinWorld(front, far, "far");
  await joinWorld(front, away, "away");
  const [device] = await away.api.devices();
  for (const world of [front, away]) await printed(world, ["stop"]);
  expect(await front.cli(["uninstall"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Removed this machine's token on far"),
    stderr: expect.stringContaining(`on away, which could not be told. Run \`codetap devices revoke ${device!.id}\``),
  });
  expect(await far.api.devices()).toEqual([]);
  await expectNothingRunning(front);
});
