import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import type { InitReport } from "../../../src/protocol/init.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed, putOnPath } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { agentSettings } from "../../support/homes.ts";
import { callTool } from "../../support/mcp.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { approvedSpec } from "../../support/specs.ts";
import { allowedTurn } from "../../support/trim.ts";
import type { AgentId, World } from "../../support/world.ts";

const BROKEN = "specs/009-new/spec.md";

/** Each agent's tool for changing a part of a file. */
const CHANGE: Record<AgentId | "opencode", (file_path: string, old_string: string) => [tool: string, input: unknown]> =
  {
    claude: (file_path, old_string) => ["Edit", { file_path, old_string, new_string: "x" }],
    codex: (path, old) => [
      "apply_patch",
      `*** Begin Patch\n*** Update File: ${path}\n@@\n-${old}\n+x\n*** End Patch\n`,
    ],
    gemini: (file_path, old_string) => [
      "replace",
      { file_path, old_string, new_string: "x", instruction: "Change it" },
    ],
    opencode: (filePath, oldString) => ["edit", { filePath, oldString, newString: "x" }],
  };

async function scaffolded(world: World, agent: string): Promise<string> {
  const cwd = await world.project();
  world.sandbox.writeFile(join(cwd, "Makefile"), "test:\n\ttrue\n");
  await printed(world, ["init", "--adapter", agent], { cwd });
  return cwd;
}

const lastRequest = (world: World): string => JSON.stringify(world.model.requests.at(-1)?.body);

/** Resolves with the model request that has the tool's result. */
async function turn(chat: Chat, prompt: string): Promise<string> {
  await allowedTurn(chat, prompt);
  return lastRequest(chat.world);
}

eachAgent(
  ({ agent, displayName, world, start }) => {
    test("the model gets the conventions, the skills and the tools that they name, and both hooks fire", async () => {
      const cwd = await scaffolded(world(), agent);
      const { id } = await approvedSpec(world().api, cwd, [{ text: "It works" }]);
      const approved = join(cwd, "specs", id, "spec.md");
      const [text, settings] = [readFileSync(approved, "utf8"), agentSettings(world().home)];
      const chat = await start({ cwd, permissionMode: "edit" });

      const request = await turn(chat, `write:${BROKEN}`);
      expect(request).toContain("Test: `make test`");
      for (const skill of ["codetap-workflow", "codetap-multimodal"])
        expect(request).toMatch(new RegExp(`${skill}(: Turn a request|: Make a spec|/SKILL\\.md)`));
      for (const tool of Object.values(ADAPTERS.find((one) => one.id === agent)!.projectInit!.tools))
        expect(request).toMatch(new RegExp(`("|\\\\n)${tool}("|\\\\n)`));
      expect(request).toMatch(/009-new\/spec.md is not a valid spec now. Fix it:\\nline \d/);

      const { readsBeforeEditing, readTool } = FACTS[agent];
      if (readsBeforeEditing) await turn(chat, `call:${readTool} ${JSON.stringify({ file_path: approved })}`);
      const [tool, input] = CHANGE[agent](approved, "## Acceptance criteria");
      expect(await turn(chat, `call:${tool} ${JSON.stringify(input)}`)).toContain(
        `The user has approved the spec ${id}`,
      );
      expect(readFileSync(approved, "utf8")).toBe(text);
      expect(agentSettings(world().home)).toEqual(settings);
    });

    test("`init_project` sets up the calling agent, and a session is warned once, also across a restart", async () => {
      const chat = await start();
      const call = async (): Promise<string> => {
        await turn(chat, callTool(agent, "init_project"));
        return world().model.requests.at(-1)?.toolResults.at(-1) ?? "";
      };
      expect(await call()).toMatch(new RegExp(`calling agent[^]*created[^]*Warning: ${displayName} has no`));
      expect(["claude", "codex", "gemini", "opencode"].filter((id) => chat.has(`.${id}`))).toEqual([agent]);
      await world().killDaemon();
      // Meanwhile a hook is silent. The start after it would be refused if the hook had started a daemon.
      const guard = await world().cli(["hooks", "guard", "post", agent], { input: "{}" });
      expect(guard).toMatchObject({ code: 0, stdout: "", stderr: "" });
      await world().startDaemon();
      const again = await call();
      expect(again).toMatch(/unchanged[^]*one at a time/);
      expect(again).not.toMatch(/Warning|created/);
    });

    test("the hooks fire in a headless run, in a worktree too", async () => {
      const main = await scaffolded(world(), agent);
      const cwd = `${main}-worktree`;
      for (const args of [
        ["add", "."],
        ["commit", "-m", "Init"],
        ["worktree", "add", cwd],
      ])
        await world().sandbox.output(["git", ...args], { cwd: main });
      await printed(world(), ["run", "--mode", "edit", "--trust", `write:${BROKEN}`], { cwd });
      expect(lastRequest(world())).toContain("is not a valid spec now");
    });

    test("started by hand, an agent is told of a broken spec by the CodeTap on its PATH", async () => {
      const cwd = await scaffolded(world(), agent);
      const bare = {
        claude: ["--print", "--permission-mode", "acceptEdits"],
        // As if the user had reviewed them.
        codex: ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
        gemini: ["--approval-mode", "auto_edit"],
        opencode: ["run"],
      }[agent];
      putOnPath(world());
      await world().sandbox.output([agent, ...bare], { cwd, input: `write:${BROKEN}` });
      expect(lastRequest(world())).toContain("not a valid spec");
    });
  },
  { also: ["opencode"] },
);

describe("with Codex", () => {
  const world = sharedWorld({ agents: ["codex"] });

  test("a launch trusts our hooks, and neither another nor one of ours that was changed", async () => {
    const cwd = await scaffolded(world(), "codex");
    const path = join(cwd, ".codex/hooks.json");
    const { hooks } = JSON.parse(readFileSync(path, "utf8")) as { hooks: Record<string, { hooks: object[] }[]> };
    const changed = JSON.stringify(hooks.PreToolUse).replace("exit 0", "touch changed");
    hooks.PreToolUse = JSON.parse(changed) as { hooks: object[] }[];
    hooks.PostToolUse![0]!.hooks.unshift({ type: "command", command: "touch foreign" });
    world().sandbox.writeFile(path, JSON.stringify({ hooks }));

    await printed(world(), ["run", "--mode", "edit", `write:${BROKEN}`], { cwd });
    expect(lastRequest(world())).toContain("is not a valid spec now");
    expect(["changed", "foreign"].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
    const chat = await Chat.launch(world(), "codex", { cwd });
    const { id, options } = await chat.request("dialog", "2 hooks");

    // The trust that the user has saved holds beside the launch's.
    await world().api.answer(id, { option: options.find(({ label }) => /trust all/i.test(label))!.id });
    await chat.until("idle");
    await chat.close();
    await printed(world(), ["run", "--mode", "edit", "write:specs/010-next/spec.md"], { cwd });
    expect(lastRequest(world())).toContain("is not a valid spec now");
    expect(existsSync(join(cwd, "foreign"))).toBe(true);
  });

  test("the command reports each file and what a bare codex will ask, and one agent's failure stops no other", async () => {
    const cwd = await world().project();
    const dry = await printed(world(), ["init", "--adapter", "codex", "--dry-run"], { cwd });
    expect(dry).toMatch(/would create {2}\.codex\/hooks\.json[^]*bare `codex`\s+will\s+ask[^]*Nothing was written/);
    world().sandbox.writeFile(join(cwd, ".claude/settings.json"), "{ broken");
    world().sandbox.makeFolder(join(cwd, ".gemini"));
    expect(await world().cli(["init"], { cwd })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/✗ claude[^]*✓ gemini[^]*created {2}GEMINI\.md/),
      stderr: expect.stringMatching(/claude was not set up.*settings.json is not valid JSON/),
    });
    expect(await json(world(), ["init", "--adapter", "gemini"], { cwd })).toMatchObject({ agents: [{ ok: true }] });
    expect(existsSync(join(cwd, ".codex"))).toBe(false);
  });

  test("a plain MCP client names the project, is known by its variables, and is warned once", async () => {
    const [command, ...args] = [...world().codetap, "mcp"];
    const client = new Client({ name: "test", version: "1.0.0" });
    const env = { ...world().env, GEMINI_CLI: "1", CLAUDECODE: "1" };
    await client.connect(new StdioClientTransport({ command, args, env }));
    onTestFinished(() => client.close());
    const projectPath = await world().project();
    const init = async (): Promise<InitReport & { advice: string }> => {
      const { content } = await client.callTool({ name: "init_project", arguments: { projectPath } });
      return JSON.parse((content as { text: string }[])[0]!.text) as InitReport & { advice: string };
    };
    expect(await init()).toMatchObject({ agents: [{ adapter: "gemini" }], advice: expect.stringMatching(/^Warning/) });
    expect((await init()).advice).toMatch(/^Once a spec is approved[^]*invoke_agent/);
  });
});
