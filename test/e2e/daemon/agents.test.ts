// Finding the agents, and the config's say in how they start.
import { readFileSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { shellQuote } from "../../../src/platform/programs.ts";
import { Chat } from "../../support/chat.ts";
import { closeAll, expectNoAgent, json, newChat, printed, refusal } from "../../support/commands.ts";
import { processesOf } from "../../support/processes.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { MATRIX, waitFor, type World } from "../../support/world.ts";

/** Takes an agent off the PATH, and gives its real file. */
function takeOffPath(world: World, id: string): string {
  const link = join(world.env.PATH!, id);
  const real = realpathSync(readlinkSync(link));
  rmSync(link);
  return real;
}

describe("a daemon with a bare PATH", () => {
  const world = sharedWorld({ agents: MATRIX.map(({ id }) => id), start: false });
  const real: Record<string, string> = {};
  afterEach(() => printed(world(), ["stop", "--all"]));

  test.for(["a binary in the config", "a symlink", "a shell wrapper"])("runs each agent as %s", async (form) => {
    const { sandbox, home, paths, env } = world();
    const folder = join(home, form);
    sandbox.makeFolder(folder);
    const inConfig = form === "a binary in the config";
    const pathOf = (id: string): string => (inConfig ? real[id]! : join(folder, id));
    for (const { id } of MATRIX) {
      real[id] ??= takeOffPath(world(), id);
      if (form === "a symlink") symlinkSync(real[id], pathOf(id));
      // With no exec, the agent is not its pane's process.
      if (form === "a shell wrapper")
        sandbox.writeFile(pathOf(id), `#!/bin/sh\n${shellQuote(real[id])} "$@"\nexit $?\n`, 0o755);
    }
    const adapters = Object.fromEntries(MATRIX.map(({ id }) => [id, inConfig ? { binary: pathOf(id) } : {}]));
    sandbox.writeFile(paths.config, JSON.stringify({ adapters }));
    // Only the login shell knows of this folder, and of node, tmux and curl.
    sandbox.writeFile(join(home, ".profile"), `echo Welcome\nexport PATH=${shellQuote(`${folder}:${env.PATH}`)}\n`);
    await world().startDaemon({ env: { PATH: join(home, "nothing") } });

    const found = (await world().api.adapters()).filter(({ available }) => available);
    expect(found).toMatchObject(MATRIX.map(({ id }) => ({ id, path: pathOf(id) })));
    const projects = [await world().project(), await world().project(), await world().project()];
    await Promise.all(
      MATRIX.map(async ({ id }, index) => {
        const chat = await Chat.start(world(), id, { cwd: projects[index], permissionMode: "ask" });
        await chat.send("run:touch made");
        await world().api.answer((await chat.request("approval")).id, { option: "allow" });
        await chat.replied("done");
        expect(chat.has("made")).toBe(true);
      }),
    );
    await printed(world(), ["stop", "--all"]);
    await waitFor("the agents under their wrappers to end", () => processesOf(home).length === 0);
  });
});

test("an agent that is turned off or broken is named with its fix, and the other works", async () => {
  const world = await testWorld({ start: false, config: { adapters: { claude: { enabled: false } } } });
  takeOffPath(world, "gemini");
  world.sandbox.writeFile(join(world.env.PATH!, "gemini"), "#!/bin/sh\necho Cannot find module >&2; exit 1\n", 0o755);

  expect(await printed(world, [])).toMatch(
    /Claude Code +turned off\n.*Codex +\d+\.\d+.*\n.*Gemini CLI +does not run\n/,
  );
  expect(await printed(world, ["agents"])).toMatch(/adapters.claude.enabled[^]*Cannot\sfind\smodule/);
  expect(await refusal(world, 1, ["new", "--adapter", "claude"])).toMatch(/turned off. Set adapters.claude.enabled/);
  expect(await refusal(world, 1, ["new", "--adapter", "gemini"])).toMatch(/Cannot find module.*npm install -g/);
  await expectNoAgent(world);
  const chat = await newChat(world, ["say:here"]);
  await chat.replied("here");
  expect((await chat.session()).adapter).toBe("codex");
});

test("with no agent it says what it looked for, and finds one that is installed later", async () => {
  const world = await testWorld({
    agents: ["claude"],
    start: false,
    config: { adapters: { codex: { binary: "~/no" } } },
  });
  const claude = takeOffPath(world, "claude");
  expect(await refusal(world, 1, ["new"])).toMatch(/No agent is available. Install one: `npm install -g/);
  expect(await json(world, ["agents"])).toMatchObject([
    { available: false, problem: expect.stringMatching(/neither PATH nor your login shell has `claude`. Install/) },
    { available: false, problem: expect.stringMatching(/~\/no is not a program. Fix adapters.codex.binary/) },
    { available: false },
  ]);
  symlinkSync(claude, join(world.env.PATH!, "claude"));
  await (await newChat(world)).until("idle");
});

test("a release that is too old is refused with the version needed and its upgrade, which then counts at once", async () => {
  const world = await testWorld({ agents: [] });
  // Like a version manager's shim, each stays the same file through an upgrade.
  const install = (id: string, version: string): void => world.sandbox.writeFile(join(world.home, id), version);
  const old = { claude: "2.1.283 (Claude Code)", codex: "codex-cli 0.99.0", gemini: "0.60.0" };
  for (const [id, version] of Object.entries(old)) {
    install(id, version);
    world.sandbox.writeFile(join(world.env.PATH!, id), `#!/bin/sh\ncat "$HOME/${id}"\n`, 0o755);
  }
  expect(await refusal(world, 1, ["new"])).toMatch(/is 2\.1\.283, and CodeTap needs 2\.1\.284 or later/);
  expect((await world.api.adapters()).map(({ problem }) => problem)).toEqual([
    expect.stringContaining("`npm install -g @anthropic-ai/claude-code@latest`"),
    expect.stringMatching(/needs 0\.157\.0 .*`npm install -g @openai\/codex@latest`/),
    expect.stringMatching(/needs 0\.61\.0 .*`npm install -g @google\/gemini-cli@latest`/),
  ]);
  install("codex", "codex-cli 0.157.0");
  expect((await world.api.adapters())[1]).toMatchObject({ available: true, version: "0.157.0" });
});

test("an agent that dies without a word is noticed", async () => {
  const world = await testWorld({ agents: ["claude"] });
  const chat = await Chat.start(world, "claude");
  process.kill((await chat.session()).pid!, "SIGKILL");
  expect((await chat.until("saved")).exit?.reason).toContain("It was killed");
  await expectNoAgent(world);
});

describe("a launch", () => {
  const config = {
    defaultAdapter: "codex",
    env: { FROM_CONFIG: "config", OVER_ALL: "config" },
    adapters: { claude: { extraArgs: ["--append-system-prompt", "from the config"] } },
  };
  const markers = { CLAUDECODE: "1", CODEX_THREAD_ID: "t", GEMINI_CLI: "1", TMUX: "/outer,1,0", TMUX_PANE: "%9" };
  const world = sharedWorld({
    agents: [...new Set(["codex" as const, ...MATRIX.map(({ id }) => id)])],
    config,
    start: false,
  });
  afterEach(() => closeAll(world()));

  /** Puts a wrapper before Claude Code that notes the environment it gets. */
  async function start(daemonEnv: Record<string, string>): Promise<void> {
    const path = join(world().env.PATH!, "claude");
    const real = join(dirname(path), "real-claude");
    if (!readFileSync(path).subarray(0, 100).includes("real-claude")) {
      symlinkSync(takeOffPath(world(), "claude"), real);
      world().sandbox.writeFile(path, `#!/bin/sh\n[ "$1" = --version ] || env >env\nexec real-claude "$@"\n`, 0o755);
    }
    await printed(world(), ["stop"]);
    await world().startDaemon({ env: daemonEnv });
  }

  async function environmentOf(chat: Chat): Promise<Record<string, string>> {
    await chat.until("idle");
    const lines = readFileSync(join(chat.cwd, "env"), "utf8").split("\n");
    return Object.fromEntries(lines.map((line) => [line.replace(/=.*/, ""), line.replace(/^.*?=/, "")]));
  }

  function login(text: string): void {
    const { sandbox, home, env } = world();
    sandbox.writeFile(join(home, ".profile"), `export PATH='${env.PATH}:/from/login' ${text}\n`);
  }

  test("from the API has a fresh login shell's environment, the agents' own settings from the daemon's, and the config's over both", async () => {
    login("FROM_LOGIN=old");
    await start({ FROM_DAEMON: "daemon", IN_BOTH: "daemon", CLAUDE_IN_BOTH: "daemon", OVER_ALL: "daemon", ...markers });
    await world().api.adapters();
    login("FROM_LOGIN=new IN_BOTH=login CLAUDE_IN_BOTH=login OVER_ALL=login");
    const env = await environmentOf(await Chat.launch(world(), "claude"));
    expect(env).toMatchObject({ FROM_LOGIN: "new", IN_BOTH: "login", CLAUDE_IN_BOTH: "daemon", ...config.env });
    expect(env.PATH).toBe(`${world().env.PATH}:/from/login`);
    expect(["FROM_DAEMON", ...Object.keys(markers)].filter((name) => name in env)).toEqual([]);
  });

  test("from `codetap new` has the caller's environment, and none of the daemon's or of tmux's", async () => {
    login("FROM_LOGIN=login");
    await start({ FROM_DAEMON: "daemon", LC_CTYPE: "POSIX" });
    await Chat.launch(world(), "claude");
    const odd = `it's "$HOME" \\ #{pid}; é`;
    // With an agent's own variable the caller would be that agent, whose environment is never passed on.
    const left = { CLAUDE_CODE_ENTRYPOINT: "cli", TMUX: markers.TMUX, TMUX_PANE: markers.TMUX_PANE };
    const caller = { ODD: odd, OVER_ALL: "caller", CODETAP_PASSWORD: "secret", ...left };
    const env = await environmentOf(await newChat(world(), ["--adapter", "claude"], { env: caller }));
    expect(env).toMatchObject({ ODD: odd, PATH: world().env.PATH, ...config.env });
    const unwanted = ["FROM_DAEMON", "FROM_LOGIN", "LC_CTYPE", "CODETAP_PASSWORD", ...Object.keys(left)];
    expect(unwanted.filter((name) => name in env)).toEqual([]);
  });

  test("takes the config's default adapter and its extra arguments", async () => {
    await start({});
    expect((await (await newChat(world())).session()).adapter).toBe("codex");
    await (await Chat.start(world(), "claude")).say("extra");
    expect(JSON.stringify(world().model.requests.at(-1)?.body)).toContain("from the config");
  });

  test.for(MATRIX)(
    "of $displayName with a bad argument fails in the agent's own words, and leaves nothing",
    async ({ id }) => {
      const cwd = await world().project();
      const said = await refusal(world(), 1, ["new", "--adapter", id, "say:lost", "--", "--no-such-flag"], { cwd });
      expect(said).toMatch(/exited with status [12][^]*such-flag/);
      await expectNoAgent(world());
    },
  );
});
