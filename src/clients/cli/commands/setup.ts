import type { Command } from "commander";
import { definedEnv, findHome } from "../../../platform/home.ts";
import type { Env } from "../../../platform/home.ts";
import type { HookSetup } from "../../../protocol/machine.ts";
import { plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { localApi } from "../../api/local.ts";
import { connect } from "../daemon-control.ts";
import { report, style, table } from "../output.ts";
import { guardCommand, initCommand } from "./init.ts";

const MARKS = { ok: style("green", "✓"), warning: style("yellow", "!"), fault: style("red", "✗") };

export function setupCommands(program: Command): void {
  initCommand(program);
  program
    .command("doctor")
    .description("check tmux, curl, each agent and its sign-in, the socket and the port")
    .action(async (_options, command: Command) => {
      const home = findHome();
      const { diagnose } = await import("../../../daemon/standalone/doctor.ts");
      const checks = await diagnose(
        home,
        definedEnv(process.env),
        await localApi(home)
          .daemon()
          .catch(() => undefined),
      );
      await report(command, checks, () =>
        table(checks.map(({ status, name, detail }) => [MARKS[status], name, plainText(detail)])),
      );
      if (checks.some(({ status }) => status === "fault")) process.exitCode = 1;
    });

  const hooks = program.command("hooks").description("let CodeTap follow the agents that you start by hand");
  addInstaller(hooks, (api, { install, ...which }) => api.followGuests({ follow: install, ...which }), {
    install:
      "show agents that you start by hand as live sessions, with their requests; this edits the agents' settings",
    uninstall: "stop following agents that you start by hand, and take CodeTap's hooks out of their settings",
  });
  guardCommand(hooks);

  const mcp = program
    .command("mcp")
    .description("serve CodeTap's tools over MCP on stdio; agents that CodeTap starts have them already")
    .action(async () => (await import("../../mcp/bridge.ts")).serveMcp());
  addInstaller(mcp, (api, body) => api.tools.register(body), {
    install: "give the tools to agents that you start by hand; this edits the agents' settings",
    uninstall: "take the server out of the agents' settings again",
  });
}

function addInstaller(
  parent: Command,
  call: (api: Api, body: { install: boolean; adapter?: string; env: Env }) => Promise<HookSetup[]>,
  descriptions: Record<"install" | "uninstall", string>,
): void {
  for (const [name, description] of Object.entries(descriptions)) {
    parent
      .command(name)
      .description(description)
      .option("--adapter <id>", "only this agent")
      .action(async (_options, command: Command) => {
        const { adapter } = command.optsWithGlobals<{ adapter?: string }>();
        const results = await call(await connect(), {
          install: name === "install",
          adapter,
          env: definedEnv(process.env),
        });
        const rows = results.map(({ ok, adapter: id, message }) => [
          MARKS[ok ? "ok" : "fault"],
          id,
          plainText(message),
        ]);
        await report(
          command,
          results,
          () => table(rows) || "No agent was found. `codetap doctor` says what is missing.",
        );
        if (results.some(({ ok }) => !ok)) process.exitCode = 1;
      });
  }
}
