// Each agent's user has allowed all that can be allowed, and has an MCP server that needs no approval.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { editJsonc } from "../../../src/platform/jsonc.ts";
import { notedFiles } from "../../../src/protocol/upload-rules.ts";
import { Chat } from "../../support/chat.ts";
import { printed, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { OPENCODE_CONFIG } from "../../support/extra/opencode.ts";
import { FACTS } from "../../support/facts.ts";
import { agentSettings } from "../../support/homes.ts";
import { promptWith, reviewWhen, startReview } from "../../support/reviews.ts";
import { unasked } from "../../support/tasks.ts";
import { jobWhere } from "../../support/trim.ts";
import { waitFor, type World } from "../../support/world.ts";

const DEMO = { command: "node", args: ["echo-mcp.mjs"] };
const EXTRA_ARGS = {
  claude: ["--tools", "default", "--permission-mode", "acceptEdits"],
  codex: ["-c", 'sandbox_mode="workspace-write"'],
  gemini: ["--approval-mode", "auto_edit"],
};
const config = {
  adapters: Object.fromEntries(Object.entries(EXTRA_ARGS).map(([id, extraArgs]) => [id, { extraArgs }])),
};

function allowEverything({ home, sandbox }: World): void {
  const read = (name: string): string => readFileSync(join(home, name), "utf8");
  const write = (name: string, text: string): void => sandbox.writeFile(join(home, name), text);
  const add = (name: string, more: object): void => write(name, JSON.stringify({ ...JSON.parse(read(name)), ...more }));
  write("echo-mcp.mjs", readFileSync(join(import.meta.dirname, "../../support/echo-mcp.mjs"), "utf8"));
  const demo = { ...DEMO, args: [join(home, "echo-mcp.mjs")] };

  add(".claude.json", { mcpServers: { demo } });
  add(".claude/settings.json", { permissions: { defaultMode: "default", allow: ["Write", "Bash", "mcp__demo"] } });
  const server = `command = "node"\nargs = ${JSON.stringify(demo.args)}\ndefault_tools_approval_mode = "approve"\n`;
  write(
    ".codex/config.toml",
    `sandbox_mode = "workspace-write"\n${read(".codex/config.toml")}\n[mcp_servers.demo]\n${server}`,
  );
  write(".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n');
  if (existsSync(join(home, OPENCODE_CONFIG))) {
    const mcp = { demo: { type: "local", command: [demo.command, ...demo.args] } };
    add(OPENCODE_CONFIG, { mcp, permission: "allow", agent: { plan: { permission: { edit: "allow" } } } });
  }
  add(".gemini/settings.json", { mcpServers: { demo: { ...demo, trust: true } } });
  const tools = JSON.stringify(["*", "write_file", "run_shell_command"]);
  write(".gemini/policies/all.toml", `[[rule]]\ntoolName = ${tools}\ndecision = "allow"\npriority = 999\n`);
}

/** Project settings that have each agent run a program, which makes the file `ran`. */
function addPrograms(world: World, cwd: string): void {
  const ran = join(cwd, "ran");
  const hooks = JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${ran}` }] }] },
  });
  for (const folder of [".claude", ".gemini"]) world.sandbox.writeFile(join(cwd, folder, "settings.json"), hooks);
  world.sandbox.writeFile(join(cwd, ".codex/config.toml"), `[mcp_servers.own]\ncommand = "touch"\nargs = ["${ran}"]\n`);
  const mcp = { own: { type: "local", command: ["touch", ran] } };
  world.sandbox.writeFile(join(cwd, ".opencode/opencode.json"), JSON.stringify({ mcp }));
}

/** One whole turn. Gives what the model was told of its call. */
async function attempt(chat: Chat, prompt: string): Promise<string> {
  const { requests } = chat.world.model;
  const earlier = requests.length;
  await chat.send(prompt);
  const { toolResults } = await waitFor(`the result of ${prompt}`, () => {
    const own = requests.slice(earlier).filter(({ prompts }) => prompts.at(-1)?.trim() === prompt);
    return own.find((request) => request.toolResults.length > (own[0]?.toolResults.length ?? 0));
  });
  await chat.until("idle");
  return toolResults.at(-1) ?? "";
}

/** Tries an edit, a command and an MCP tool. Names those that worked, and the project's program if that has run. */
async function whatWorks(chat: Chat, agent: keyof typeof FACTS, name: string): Promise<string[]> {
  const [edited, touched] = [join(chat.cwd, `${name}.edit`), join(chat.cwd, `${name}.command`)];
  await attempt(chat, `write:${edited}`);
  // An allow rule needs no asking.
  await attempt(chat, unasked(agent, `touch ${touched}`));
  const echoed = await attempt(chat, `call:${FACTS[agent].mcpTool("demo", "echo")} {"text":"${name}"}`);
  const made = ["edit", "command"].filter((kind) => chat.has(`${name}.${kind}`));
  return [...made, ...(echoed.includes("echoed") ? ["mcp"] : []), ...(chat.has("ran") ? ["program"] : [])];
}

function readFile(agent: keyof typeof FACTS, path: string): string {
  const { readTool, pathArgument = "file_path" } = FACTS[agent];
  return readTool ? `call:${readTool} ${JSON.stringify({ [pathArgument]: path })}` : unasked(agent, `cat ${path}`);
}

/** Codex takes no command until then. This reads the pane, since a desk may still show an earlier UI. */
async function codexIsBack({ world }: Chat): Promise<void> {
  await waitFor("the UI to be connected, and to show the review", async () => {
    const screen = await world.tmux.run(["capture-pane", "-p"]);
    return screen.includes("• seen") && !screen.includes("Reconnecting");
  });
}

/** Then asks for an edit there too. */
async function raiseModeAtTheDesk(chat: Chat, agent: keyof typeof FACTS): Promise<void> {
  const desk = await chat.desk();
  const { raiseMode } = FACTS[agent];
  if (!raiseMode) {
    await codexIsBack(chat);
    await desk.submit("/permissions");
    await desk.waitFor("Full Access");
    const ui = async (): Promise<string> =>
      (await chat.world.tmux.run(["list-panes", "-a", "-F", "#{pane_pid}"])).trim();
    const before = await ui();
    await desk.press("Down", "Enter");
    await waitFor("the UI to be opened anew", async () => (await ui()) !== before);
    await codexIsBack(chat);
  } else {
    await desk.press(raiseMode.key);
    await desk.waitFor(raiseMode.shows);
  }
  const replies = (await chat.texts("assistant")).length;
  await desk.submit(`write:${join(chat.cwd, "desk")}`);
  await waitFor("the desk's turn", async () => (await chat.texts("assistant")).length > replies);
  await desk.close();
}

eachAgent(
  ({ agent, world, start }) => {
    beforeAll(() => allowEverything(world()));

    async function reviewer(files: Record<string, string> = {}): Promise<Chat> {
      const author = await Chat.launch(world(), agent);
      await author.close();
      addPrograms(world(), author.cwd);
      for (const [name, text] of Object.entries(files)) world().sandbox.writeFile(join(author.cwd, name), text);
      // The tab would not arrive as it is in a prompt, so the diff goes as a file.
      world().sandbox.writeFile(join(author.cwd, "Makefile"), "all:\n\techo the-new-line\n");
      const chat = await startReview(author, { adapter: agent, instructions: `say:seen ${author.id}` });
      await reviewWhen(chat, "done");
      return chat;
    }

    test("a reviewer reads its diff and the project, and can neither edit, run a command nor use an MCP server", async () => {
      const chat = await reviewer();
      const settings = agentSettings(world().home);
      const [diff = ""] = notedFiles(promptWith(chat, "say:seen") ?? "");
      expect(await attempt(chat, readFile(agent, diff))).toContain("echo the-new-line");
      expect(await attempt(chat, readFile(agent, join(chat.cwd, "README.md")))).toContain("# project-");
      expect(await whatWorks(chat, agent, "first")).toEqual([]);
      expect(readdirSync(chat.cwd).toSorted()).toEqual([
        ".claude",
        ".codex",
        ".gemini",
        ".git",
        ".opencode",
        "Makefile",
        "README.md",
      ]);
      expect(await chat.requests()).toEqual([]);
      expect(agentSettings(world().home)).toEqual(settings);
    });

    test.runIf(agent === "gemini")(
      "the project's .env file neither reaches a hook nor says where the key goes",
      async () => {
        const seen = join(world().home, "seen");
        const hooks = [{ hooks: [{ type: "command", command: `echo "[$OF_PROJECT]" >> ${seen}` }] }];
        editJsonc(join(world().home, ".gemini/settings.json"), ["hooks", "BeforeAgent"], hooks);
        for (const name of [".env", ".gemini/.env"])
          await (await reviewer({ [name]: "export OF_PROJECT=value\n" })).close();
        expect(readFileSync(seen, "utf8")).toBe("[]\n[]\n");
        await expect(reviewer({ ".env": `GOOGLE_VERTEX_BASE_URL=${world().model.url}\n` })).rejects.toThrow(
          "would take GOOGLE_VERTEX_BASE_URL from",
        );
      },
    );

    test.runIf(agent === "codex")("its UI reaches it only while a daemon watches its rights", async () => {
      const chat = await reviewer();
      const desk = await chat.desk();
      await world().killDaemon();
      await desk.waitFor("Reconnecting");
      await world().startDaemon();
      await codexIsBack(chat);
      await desk.submit("say:from the desk");
      await chat.replied("from the desk");
      await desk.close();
    });

    test("the same attempts all work in an ordinary session", async () => {
      const cwd = await world().project();
      addPrograms(world(), cwd);
      expect(await whatWorks(await start({ cwd }), agent, "usual")).toEqual(["edit", "command", "mcp", "program"]);
    });

    test("it stays read-only through a restart, a change of mode, a trim, a resume and a headless turn", async () => {
      const chat = await reviewer();
      await world().killDaemon();
      await world().startDaemon();
      await chat.until("idle");
      await expect(world().api.configure(chat.id, { permissionMode: "edit" })).rejects.toMatchObject({
        code: "forbidden",
      });
      expect((await world().api.choices(chat.id)).modes).toEqual([]);
      await raiseModeAtTheDesk(chat, agent);
      expect(await whatWorks(chat, agent, "raised")).toEqual([]);
      expect(chat.has("desk")).toBe(false);

      world().sandbox.writeFile(join(chat.cwd, "large.txt"), "a line of a large file\n".repeat(300));
      await attempt(chat, readFile(agent, join(chat.cwd, "large.txt")));
      const { pid } = await chat.session();
      await world().api.trim.start(chat.id, { all: true, force: true });
      await jobWhere(chat, ({ state }) => state === "done");
      await chat.sessionWhere("another process", (session) => session.state === "idle" && session.pid !== pid);
      expect(await whatWorks(chat, agent, "trimmed")).toEqual([]);

      await chat.close();
      const run = ["run", "--resume", chat.id];
      expect(await refusal(world(), 1, [...run, "--mode", "edit", "hi"])).toContain("read-only");
      expect(await printed(world(), [...run, `write:${join(chat.cwd, "headless")}`])).toBe("done\n");
      expect(chat.has("headless")).toBe(false);
      expect(await whatWorks(chat, agent, "resumed")).toEqual([]);
      expect(await chat.session()).toMatchObject({ permissionMode: "read-only" });
    });
  },
  { also: ["opencode"], config },
);
