import fs from "node:fs";
import { Option } from "commander";
import type { Command } from "commander";
import { listFolder, writeAtomic } from "../../../platform/files.ts";
import { definedEnv, findHome } from "../../../platform/home.ts";
import { installedService, serviceFiles } from "../../../platform/service/service.ts";
import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { StartReport } from "../../api/start-service.ts";
import { hasTerminal } from "../attach.ts";
import { agentsLeft, connect, refuseAnyAgent, stopDaemon } from "../daemon-control.ts";
import { HOST_HELP, INSECURE_HELP, renderReach, settleAddress } from "../host.ts";
import type { AddressOptions } from "../host.ts";
import { report, wantsJson } from "../output.ts";

export function daemonCommands(program: Command): void {
  program
    .command("serve")
    .description("run the daemon in the foreground")
    .option("--host <address>", HOST_HELP)
    .option("--insecure", INSECURE_HELP)
    .addOption(new Option("--service").hideHelp())
    .action(({ service = false }: { service?: boolean }, command: Command) => serve(command, service));

  program
    .command("stop")
    .description("stop the daemon; the agents go on running")
    .option("--all", "end the agents too")
    .action(async ({ all = false }: { all?: boolean }, command: Command) => {
      const home = findHome();
      await refuseAnyAgent(home, "stop CodeTap");
      // Agents may have outlived the daemon, and it takes one to end them in good order.
      if (all && listFolder(home.launches).length > 0) await connect(home);
      const wasRunning = await stopDaemon(home, all);
      const service = installedService(home) ? " Its service starts it again at your next login or command." : "";
      await report(
        command,
        { stopped: wasRunning, agentsRunning: listFolder(home.launches).length },
        () => `CodeTap ${wasRunning ? "has stopped" : "is not running"}.${service}${agentsLeft(home)}`,
      );
    });
}

async function serve(command: Command, asService: boolean): Promise<void> {
  const home = findHome();
  const tell = (message: StartReport): Promise<unknown> => {
    if (asService && message.ready) fs.rmSync(serviceFiles(home).failure, { force: true });
    else if (asService) writeAtomic(serviceFiles(home).failure, JSON.stringify(message));
    return new Promise((resolve) =>
      process.send && process.connected ? process.send(message, undefined, undefined, resolve) : resolve(null),
    );
  };
  try {
    const { host, insecure } = command.optsWithGlobals<AddressOptions>();
    // An agent that was started by hand may start the daemon, as any of its commands does, but only as it is set up.
    if (hasOwnOptions(command)) await refuseAnyAgent(home, "change CodeTap's address");
    const isAgent = (await import("../../../daemon/standalone/caller.ts")).agentVariableIn(process.env) !== undefined;
    await settleAddress(home, { host, insecure }, { mayAsk: !isAgent && hasTerminal() && !wantsJson(command) });
    // V8 would grow its space for new objects to 32 MB at the first burst of work, and keep it for months.
    (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1");
    const { bootDaemon } = await import("../../../daemon/boot.ts");
    await bootDaemon(home, definedEnv(process.env), (info) => {
      void tell({ ready: true });
      void report(
        command,
        info,
        () =>
          `CodeTap is running at ${info.url}. \`codetap pair\` pairs a phone; Ctrl+C stops it.\n${renderReach(info)}`,
      );
    });
  } catch (error) {
    const code = error instanceof CodeTapError ? error.code : "internal";
    await tell({ ready: false, code, error: messageOf(error) });
    // With another daemon there, a service that failed would only be tried again and again.
    if (!asService || code !== "conflict") throw error;
  }
  // A version check may still be running, and nothing waits for it.
  process.exit(0);
}

function hasOwnOptions(command: Command): boolean {
  return Object.keys(command.optsWithGlobals()).some((name) => name !== "json" && name !== "service");
}
