import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import { beforeAll, expect, test } from "vitest";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import { createProgram } from "../../../src/clients/cli/program.ts";
import { listFolder } from "../../../src/platform/files.ts";
import type { Session } from "../../../src/protocol/session.ts";
import type { TaskDetail } from "../../../src/protocol/task.ts";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { setManager, setTailscale } from "../../support/stand-ins.ts";
import { Job } from "../../support/tasks.ts";
import { testWorld } from "../../support/test-world.ts";

const MARKERS = ADAPTERS.map(({ variables }) => ({ [variables!.signature.variable]: "1" }));
const CLAUDE = { CLAUDECODE: "1" };

/** Each command that an agent may not use so. ID, REQUEST and TASK are the user's. */
const REFUSED: Record<string, string[]> = {
  "": ["", "--host 0.0.0.0", "--tailscale", "--public-url https://example.test", "--resume ID", "--continue"],
  new: ["--mode edit", "--trust", "-- --dangerously-skip-permissions"],
  run: ["--mode yolo Go", "--trust Go", "--resume ID Go", "--continue Go"],
  ...each(
    ["attach", "show", "interrupt", "release", "close", "export", "rename", "pin", "archive", "delete", "trim"],
    "ID",
  ),
  ...each(["review new", "review list", "review show", "review send"], "ID"),
  ...each(["branch", "push", "pr open", "pr show"], "ID"),
  "pr send": ["ID --all"],
  ...each(["task show", "task retry", "task check", "task resolve", "task stop", "task land", "task remove"], "TASK"),
  ...each(["history", "task allowed", "pair", "devices", "cert", "machines", "machines list", "uninstall"], ""),
  ...each(["hooks install", "hooks uninstall", "mcp install", "mcp uninstall"], ""),
  ...each(["service install", "service uninstall"], ""),
  ...each(["devices revoke", "machines retry", "machines remove"], "other"),
  ...each(["turns", "diff", "restore", "queue"], "ID"),
  ...each(["task compare", "task keep", "task dev"], "TASK"),
  preview: ["ID 5173", "ID"],
  "devices rename": ["other mine"],
  usage: [""],
  move: ["ID --adapter codex"],
  ...each(["accounts", "accounts list"], ""),
  ...each(["accounts login", "accounts remove"], "work"),
  "accounts add": ["work --adapter claude"],
  "agents add": ["own -- sh"],
  "agents remove": ["own"],
  ...each(["fork", "worktrees remove"], "ID"),
  worktrees: [""],
  send: ["ID Go"],
  answer: ["REQUEST allow"],
  "task new": ["--unattended Go", "--trust Go"],
  "spec approve": ["1 --yes"],
  "spec delete": ["1 --yes"],
  "machines add": ["http://127.0.0.1:1/pair#code"],
  serve: ["--host 0.0.0.0"],
  stop: ["", "--all"],
};
/** The others, which show it only what is its own, or need no more than an agent's rights. */
const OPEN = [
  ...["ls", "inbox", "task list", "agents", "doctor", "service status", "completion", "init", "mcp", "hooks guard"],
  ...["spec new", "spec list", "spec show", "spec update", "spec check", "agents list"],
];
/** These only hold other commands. */
const GROUPS = ["review", "pr", "task", "spec", "hooks", "service"];

function each(commands: string[], args: string): Record<string, string[]> {
  return Object.fromEntries(commands.map((command) => [command, [args]]));
}

function commandsOf(command: Command, name = ""): string[] {
  return [name, ...command.commands.flatMap((sub) => commandsOf(sub, `${name} ${sub.name()}`.trim()))];
}

const world = sharedWorld({ agents: ["claude"] });
let users: { chat: Chat; requestId: string; job: Job };

beforeAll(async () => {
  setManager(world(), "systemctl");
  setTailscale(world(), {});
  const chat = await Chat.start(world(), "claude");
  await chat.send("run:touch unasked");
  const { id } = await chat.request("approval");
  const job = await Job.create(world(), { cwd: await world().project(undefined, { trusted: false }), brief: "Wait" });
  await printed(world(), ["spec", "new", "Sign in"], { cwd: chat.cwd });
  users = { chat, requestId: id, job };
});

test("every command is either refused to an agent or known to be open to it", () => {
  expect([...Object.keys(REFUSED), ...OPEN, ...GROUPS].toSorted()).toEqual(commandsOf(createProgram([])).toSorted());
});

test("an agent that is not followed is refused on each of them, and changes nothing", async () => {
  const { chat, requestId, job } = users;
  const ids: Record<string, string> = { ID: chat.id, REQUEST: requestId, TASK: job.id };
  const lines = Object.entries(REFUSED).flatMap(([command, forms]) =>
    (IS_FULL ? forms : forms.slice(0, 1)).map((form) => `${command} ${form}`.split(" ").filter(Boolean)),
  );
  const { pid } = await world().api.daemon();
  for (const [index, words] of lines.entries()) {
    const options = { cwd: chat.cwd, env: MARKERS[index % MARKERS.length] };
    const args = words.map((word) => ids[word] ?? word);
    expect(await refusal(world(), 1, args, options), words.join(" ")).toMatch(/An agent can(not| \w+( \w+)* only)/);
  }
  expect(await world().api.daemon()).toMatchObject({ pid, host: "127.0.0.1" });
  expect([world().paths.config, world().paths.certificate].filter(existsSync)).toEqual([]);
  expect((await chat.requests()).map(({ id }) => id)).toEqual([requestId]);
  expect(chat.has("unasked")).toBe(false);
});

test("a crowded environment does not hide it, and the refusal names the variable", async () => {
  const letters = (index: number): string =>
    String(index).replace(/\d/g, (digit) => "ABCDEFGHIJ".charAt(Number(digit)));
  const crowd = Array.from({ length: 2000 }, (_, index) => [`A_SERVICE_PORT_${letters(index)}`, "1"]);
  const env = { ...Object.fromEntries(crowd), ...CLAUDE };
  expect(await refusal(world(), 1, ["pair"], { env })).toContain("where CLAUDECODE is not set");
});

test("through the library it sees nothing of the user's, also in the events, and cannot answer", async () => {
  const library = pathToFileURL(join(REPOSITORY, "dist", "library.js")).href;
  const script = `const codetap = await (await import(${JSON.stringify(library)})).connect();
    const answer = await codetap.requests.answer(process.argv[1], { option: "allow" }).catch(({ code }) => code);
    const seen = [await codetap.requests.list(), await codetap.sessions.active(), await codetap.tasks.list()];
    for await (const first of codetap.events()) { console.log(JSON.stringify({ answer, seen, first })); break; }`;
  const command = ["node", "--input-type=module", "-e", script, users.requestId];
  expect(JSON.parse(await world().sandbox.output(command, { env: CLAUDE }))).toMatchObject({
    answer: "forbidden",
    seen: [[], [], []],
    first: { type: "snapshot", sessions: [], requests: [], tasks: [] },
  });
});

test("it still drafts specs, sets a project up, runs turns, and steers what it has started, in `ask` mode", async () => {
  const options = { cwd: await world().project(), env: CLAUDE };
  const run = (line: string): Promise<string> => printed(world(), line.split(" "), options);
  await run("init");
  await run("spec new Search");
  expect(await run("spec list")).toContain("001-search");
  expect(await run("doctor")).toContain("CodeTap listens at");
  expect(await run("run say:scripted")).toBe("scripted\n");

  const session = await json<Session>(world(), ["new"], options);
  expect(await run(`send ${session.sessionId} say:steered --wait`)).toBe("steered\n");
  expect(await json(world(), ["-A"], options)).toMatchObject([{ sessionId: session.sessionId, permissionMode: "ask" }]);
  await run(`close ${session.sessionId}`);

  const task = await json<TaskDetail>(world(), ["task", "new", "--check", "true", "Go"], options);
  expect(await json(world(), ["task", "list"], options)).toMatchObject([{ taskId: task.taskId }]);
  const { id } = await new Job(world(), task).chat.request("approval");
  expect(await refusal(world(), 1, ["answer", id, "allow"], options)).toContain("An agent cannot");
  await run(`task stop ${task.taskId}`);
  await run(`task remove ${task.taskId}`);
});

test("with no daemon running, it is refused before anything is written or started", async () => {
  const bare = await testWorld({ agents: [], start: false });
  const manager = setManager(bare, "systemctl");
  setTailscale(bare, {});
  const lines = [
    "--host 0.0.0.0",
    "--tailscale",
    "serve --host 0.0.0.0",
    "cert",
    "stop",
    "service install",
    "uninstall",
  ];
  for (const line of lines)
    expect(await refusal(bare, 1, line.split(" "), { env: CLAUDE })).toContain("An agent cannot");
  expect([listFolder(bare.codetapHome), manager().enabled]).toEqual([[], undefined]);
  expect(readFileSync(join(bare.home, "tailscale.json"), "utf8")).not.toContain("--bg");
  // What it may do starts the daemon, as it does for anyone.
  expect(await json(bare, ["task", "list"], { env: CLAUDE })).toEqual([]);
});
