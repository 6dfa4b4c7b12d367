import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listProcesses } from "../../../src/platform/processes.ts";
import { addAccount, KEY_VARIABLE, keyOf, keysFor } from "../../support/accounts.ts";
import { matrixWith } from "../../support/agents.ts";
import { newChat, printed, refusal } from "../../support/commands.ts";
import { agentSettings } from "../../support/homes.ts";
import { testWorld } from "../../support/test-world.ts";

const INSTRUCTIONS = {
  claude: ".claude/CLAUDE.md",
  codex: ".codex/AGENTS.md",
  gemini: ".gemini/GEMINI.md",
  opencode: ".config/opencode/AGENTS.md",
};

test.each(matrixWith("opencode"))(
  "$displayName: two accounts work at once, each with its own key",
  async ({ id: agent }) => {
    const world = await testWorld({ agents: [agent] });
    const { sandbox, home, model } = world;
    const cwd = await world.project();
    // Other keys lie wherever a user may have one.
    appendFileSync(join(home, ".profile"), `export ${KEY_VARIABLE[agent]}=profile ANTHROPIC_AUTH_TOKEN=profile\n`);
    sandbox.writeFile(join(cwd, ".env"), "GEMINI_API_KEY=dotenv\n");
    const claudeSettings = { permissions: { defaultMode: "default" }, apiKeyHelper: "echo helper" };
    const withKey = { ...claudeSettings, env: { ANTHROPIC_API_KEY: "settings", ANTHROPIC_AUTH_TOKEN: "settings" } };
    sandbox.writeFile(join(home, ".claude/settings.json"), JSON.stringify(withKey));
    sandbox.writeFile(join(home, INSTRUCTIONS[agent]), "Always mind the marmot.\n");
    sandbox.writeFile(
      join(home, `.${agent}/skills/dig/SKILL.md`),
      "---\nname: dig\ndescription: Digs a burrow\n---\nDig.\n",
    );
    const settings = agentSettings(home);
    for (const name of ["work", "side"]) await addAccount(world, agent, name);

    const work = await newChat(world, ["--account", "work"], { cwd });
    const side = await newChat(world, ["--account", "side"], { cwd });
    await Promise.all([work.hold("work"), side.hold("side")]);
    const commands = (await listProcesses()).map(({ command }) => command);
    for (const name of ["work", "side"]) model.release(name);
    await Promise.all([work.replied("released work"), side.replied("released side")]);
    expect([keysFor(world, "hold:work"), keysFor(world, "hold:side")]).toEqual([[keyOf("work")], [keyOf("side")]]);
    expect(JSON.stringify(model.requests[0]?.body)).toContain("mind the marmot");
    expect(JSON.stringify(model.requests[0]?.body)).toMatch(/Digs a burrow|dig\/SKILL\.md/);

    await side.close();
    await work.close();
    await world.killDaemon();
    await world.startDaemon();
    await work.say("resumed");
    expect([keysFor(world, "say:resumed"), (await work.session()).account]).toEqual([[keyOf("work")], "work"]);
    expect(work.modelSaw("say:resumed")).toContain("hold:work");

    await work.send(`run:printenv USER ${KEY_VARIABLE[agent]} > shown.txt`);
    await world.api.answer((await work.request("approval")).id, { option: "allow" });
    await work.replied("done");
    expect(readFileSync(join(cwd, "shown.txt"), "utf8").trim()).toBe(world.env.USER);
    await printed(world, ["run", "--account", "side", "say:scripted"], { cwd });
    expect(keysFor(world, "say:scripted")).toEqual([keyOf("side")]);
    const seen = [commands, model.requests.map(({ body }) => body), readFileSync(world.paths.log, "utf8")];
    expect(JSON.stringify(seen)).not.toContain(keyOf(""));
    expect(
      [...new Set(model.sideRequests.flatMap(({ keys }) => keys))].filter((key) => !key.startsWith(keyOf(""))),
    ).toEqual([]);
    expect(agentSettings(home)).toEqual(settings);

    await printed(world, ["accounts", "remove", "side"]);
    expect(await refusal(world, 1, ["--resume", side.id, "--detach"])).toContain("which was removed");
    await world.api.history("indexed");
    expect((await world.api.sessions({ q: "released side" })).sessions).toMatchObject([
      { sessionId: side.id, account: "side" },
    ]);
  },
);
