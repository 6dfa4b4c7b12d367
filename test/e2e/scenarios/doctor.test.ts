import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testWorld } from "../../support/test-world.ts";
import type { World } from "../../support/world.ts";

async function doctor(world: World, env = {}) {
  const { code, stdout } = await world.cli(["doctor", "--json"], { env });
  const checks = JSON.parse(stdout).map(({ name, status, detail }) => [name, `${status}: ${detail}`]);
  return { code, ...Object.fromEntries(checks) };
}

test("a sound machine has no fault", async () => {
  const world = await testWorld({ agents: ["claude", "codex", "gemini", "opencode"] });
  const { code, ...checks } = await doctor(world);
  expect(code).toBe(0);
  expect(Object.keys(checks)).toHaveLength(13);
  for (const result of Object.values(checks)) expect(result).toMatch(/^ok: /);
  expect(checks).toMatchObject({
    Codex: expect.stringMatching(/bin\/codex, version [\d.]+, tested/),
    OpenCode: expect.stringMatching(/bin\/opencode, version [\d.]+, tested/),
    port: expect.stringContaining(world.url),
  });
  expect((await world.cli(["doctor"])).stdout).toMatch(/^✓ +tmux +\S+, version \d/m);
});

test("each fault comes with its fix, with no daemon running", async () => {
  const world = await testWorld({ start: false });
  const taken = createServer().listen(Number(world.env.CODETAP_PORT), "127.0.0.1");
  onTestFinished(() => void taken.close());
  await once(taken, "listening");
  const newer = join(world.home, "newer-codex");
  world.sandbox.writeFile(newer, "#!/bin/sh\necho codex-cli 9.9.9\n");
  await world.sandbox.output(["chmod", "+x", newer]);
  const configure = (config: object) =>
    world.sandbox.writeFile(join(world.codetapHome, "config.json"), JSON.stringify(config));
  configure({ adapters: { codex: { binary: newer } } });

  expect(await doctor(world, { ANTHROPIC_API_KEY: "", SCRIPTED_API_KEY: "", GEMINI_API_KEY: "" })).toMatchObject({
    code: 1,
    socket: expect.stringContaining("not running"),
    port: expect.stringMatching(/^fault: .*already in use.*CODETAP_PORT/),
    Codex: expect.stringMatching(/^warning: .*9\.9\.9, not tested.*npm install -g @openai\/codex@/),
    "Claude Code sign-in": expect.stringMatching(/^fault: .*claude auth login/),
    "Codex sign-in": expect.stringMatching(/^fault: .*Set SCRIPTED_API_KEY/),
    "Gemini CLI sign-in": expect.stringMatching(/^warning: .*GEMINI_API_KEY/),
  });

  configure({ prot: 1 });
  world.sandbox.writeFile(join(world.home, ".profile"), "export PATH=/nowhere\n");
  expect(await doctor(world, { PATH: join(world.home, "only-node") })).toMatchObject({
    code: 1,
    config: expect.stringMatching(/^fault: .*prot/),
    tmux: expect.stringMatching(/^fault: .*install tmux/),
    curl: expect.stringMatching(/^fault: .*install curl/),
    "Gemini CLI": expect.stringMatching(/^fault: .*npm install -g @google\/gemini-cli/),
  });
});
