// What `codetap run` adds to an agent's own headless turn, what the wiring costs, and how fast a command starts.
import { once } from "node:events";
import { join } from "node:path";
import type { Launch } from "../../src/agents/adapter.ts";
import { ADAPTERS } from "../../src/agents/registry.ts";
import { MCP_VARIABLE, mcpScriptPath } from "../../src/agents/shared/mcp-script.ts";
import { listFolder } from "../../src/platform/files.ts";
import { listProcesses } from "../../src/platform/processes.ts";
import { processesOf } from "../../test/support/processes.ts";
import type { RunOptions } from "../../test/support/sandbox.ts";
import { type AgentId, AGENTS, waitFor, World } from "../../test/support/world.ts";
import { inTurns, median, printTable, time, timed } from "./measure.ts";
import { mustHold } from "./subject.ts";

const PROMPT = "say:measured";
/** Gemini's turn takes seconds, and varies by more than what is measured. */
const ROUNDS = { claude: 15, codex: 15, gemini: 25, command: 30 };
const UNWIRED = {
  claude: ["--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
  codex: ["exec", "--json"],
  gemini: ["--output-format", "stream-json"],
};

export async function benchRun(): Promise<void> {
  const world = await World.create();
  try {
    await world.api.adapters();
    await benchCommand(world);
    const rows = [
      [
        "Agent",
        "Bare CLI",
        "Bare CLI, wired",
        "`codetap run`",
        "`run` adds (target: 75 ms)",
        "The wiring adds (target: 50 ms)",
        "Its processes (target: 0)",
      ],
    ];
    for (const { id, displayName } of AGENTS) rows.push([displayName, ...(await benchAgent(world, id))]);
    printTable(rows);
  } finally {
    await world.dispose();
  }
}

async function benchCommand(world: World): Promise<void> {
  const { sandbox } = world;
  const [bare = [], list = []] = await inTurns(ROUNDS.command, [
    () => timed(() => sandbox.output(["node", "-e", ""])),
    () => timed(async () => mustHold(await sandbox.output([...world.codetap, "-A"]), "No live session")),
  ]);
  printTable([
    ["`node -e ''`", "`codetap -A`", "Ratio (target: 2)"],
    [time(median(bare)), time(median(list)), (median(list) / median(bare)).toFixed(2)],
  ]);
}

/** The bare CLI borrows the launch of a run that waits for its model, so that it has a token that works. */
async function benchAgent(world: World, id: AgentId): Promise<string[]> {
  const cwd = await world.project();
  const run = [...world.codetap, "run", "--adapter", id, "--output", "stream-json"];
  const lender = world.sandbox.spawn([...run, `mute:${id}`], "ignore", { cwd });
  await waitFor("its model call", () =>
    world.model.requests.some(({ prompts }) => prompts.at(-1)?.trim() === `mute:${id}`),
  );
  const launch = await borrowLaunch(world, id, cwd);
  const own = processesOf(world.home);
  const bridges = (await listProcesses()).filter(
    ({ command, pid }) => command.endsWith("bridge.js") && own.includes(pid),
  );

  const turn = (command: string[], env?: RunOptions["env"]): Promise<number> =>
    timed(async () => mustHold(await world.sandbox.output(command, { cwd, env, input: PROMPT }), '"measured"'));
  const [bare = [], wired = [], ours = []] = await inTurns(ROUNDS[id], [
    () => turn([id, ...UNWIRED[id]]),
    async () => {
      const plan = await ADAPTERS.find((adapter) => adapter.id === id)?.headless?.prepare(launch);
      return turn([id, ...(plan?.args ?? [])], { ...launch.env, ...plan?.env });
    },
    () => turn(run),
  ]);
  world.model.release(id);
  await once(lender, "exit");
  const adds = (more: number[], less: number[]): string =>
    `${median(more.map((ms, round) => ms - (less[round] ?? NaN))).toFixed(0)} ms`;
  return [
    ...[bare, wired, ours].map((times) => time(median(times))),
    adds(ours, wired),
    adds(wired, bare),
    String(bridges.length),
  ];
}

async function borrowLaunch(world: World, id: AgentId, cwd: string): Promise<Launch> {
  const folder = join(world.paths.launches, listFolder(world.paths.launches)[0] ?? "");
  const tools = await world.api.tools.list(true);
  return {
    binary: join(world.env.PATH ?? "", id),
    version: null,
    cwd,
    folder,
    socket: "",
    trust: false,
    settings: {},
    extraArgs: [],
    unaskedTools: tools.flatMap(({ name, readOnly }) => (readOnly ? [name] : [])),
    env: { ...world.env, [MCP_VARIABLE]: mcpScriptPath(folder) },
  };
}
