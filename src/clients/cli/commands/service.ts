import type { Command } from "commander";
import { findHome } from "../../../platform/home.ts";
import type { Home } from "../../../platform/home.ts";
import { installedService, serviceFiles } from "../../../platform/service/service.ts";
import { plainText } from "../../../protocol/text.ts";
import { localApi } from "../../api/local.ts";
import { lastFailure } from "../../api/start-service.ts";
import { isRunning } from "../../api/start.ts";
import { agentsLeft, refuseAnyAgent } from "../daemon-control.ts";
import { note, report, style, wrap } from "../output.ts";
import { installService, removeService } from "../service-setup.ts";

interface Status {
  installed: boolean;
  manager?: string;
  file?: string;
  /** `outside` is a daemon that the service did not start. */
  state: "running" | "outside" | "stopped" | "failing";
  pid?: number;
  url?: string;
  problem?: string;
  caveat?: string;
}

export function serviceCommands(program: Command): void {
  const service = program.command("service").description("keep CodeTap running, with systemd or launchd");
  service
    .command("install")
    .description("start CodeTap at each login and after a crash; running agents go on")
    .addHelpText(
      "after",
      `
It writes ~/.config/systemd/user/codetap.service, or on macOS
~/Library/LaunchAgents/local.codetap.plist, which runs only while you are logged
in at the screen. Each CODETAP_HOME gets a service of its own.
To drop a stored variable: NAME= codetap service install`,
    )
    .action(async (_options, command: Command) => {
      const home = findHome();
      await refuseAnyAgent(home, "install the service");
      const { copied, changed } = await installService(home);
      const status = await statusOf(home);
      const remark = `Kept in ${serviceFiles(home).env}, which only you can read, since your login shell does not give them: ${copied.join(", ")}. Install again when one changes; an empty value drops it.`;
      const remarks = [changed ?? [], copied.length > 0 ? remark : []].flat().map((text) => wrap(text));
      await report(command, { ...status, copied, changed }, () => [render(status), ...remarks].join("\n\n"));
      warn(status);
    });
  service
    .command("uninstall")
    .description("stop the service and remove it; the agents go on running")
    .action(async (_options, command: Command) => {
      const home = findHome();
      await refuseAnyAgent(home, "remove the service");
      const file = await removeService(home);
      await report(command, { removed: file !== undefined, file }, () =>
        file
          ? `Removed ${file}. \`codetap\` starts CodeTap without a service.${agentsLeft(home)}`
          : "No service is installed.",
      );
    });
  service
    .command("status", { isDefault: true })
    .description("say whether the service is installed and running")
    .addHelpText(
      "after",
      `
With --json, \`state\` is running, stopped, failing (with a \`problem\`), or outside
for a daemon that the service did not start.`,
    )
    .action(async (_options, command: Command) => {
      const status = await statusOf(findHome());
      await report(command, status, () => render(status));
      warn(status);
      if (status.state === "failing") process.exitCode = 1;
    });
}

async function statusOf(home: Home): Promise<Status> {
  const service = installedService(home);
  const api = localApi(home);
  const daemon = (await isRunning(api)) ? await api.daemon() : undefined;
  const about = service && { manager: service.manager, file: service.file, caveat: await service.caveat() };
  const known = { installed: service !== undefined, ...about };
  if (daemon) {
    const state = (await service?.pid()) === daemon.pid ? "running" : "outside";
    return { ...known, state, pid: daemon.pid, url: daemon.url };
  }
  const failure = service && lastFailure(home);
  const problem = failure?.code === "conflict" ? undefined : failure?.error;
  return { ...known, state: problem ? "failing" : "stopped", problem };
}

function render({ installed, manager, file, state, pid, url, problem = "" }: Status): string {
  if (!installed) return "No service is installed. `codetap service install` keeps CodeTap running.";
  const states = {
    running: `The ${manager} service runs CodeTap at ${url} (process ${pid}).`,
    outside: `CodeTap runs at ${url}, but not under its ${manager} service. \`codetap service install\` hands it over.`,
    stopped: `The ${manager} service is stopped. \`codetap\` starts it, and so does your next login.`,
    failing: `The ${manager} service cannot start CodeTap. ${plainText(problem)}`,
  };
  return `${wrap(states[state])}\n${file}`;
}

function warn({ caveat }: Status): void {
  if (caveat) note(`\n${style("yellow", wrap(caveat))}`);
}
