import type { Command } from "commander";
import { plainText } from "../../../protocol/text.ts";
import { connect } from "../daemon-control.ts";
import { ID_HELP, sessionNamed } from "../names.ts";
import { report, table, UsageError } from "../output.ts";
import { takeTaskTitle } from "../task-title.ts";

export function previewCommand(program: Command): void {
  program
    .command("preview")
    .description("list the servers that a session has started; with a port, print a link to its preview")
    .argument("<id>", ID_HELP)
    .argument("[port]", "any port on this machine's loopback")
    .option("--stop", "end the session's server on that port")
    .action(async (id: string, port: string | undefined, { stop }: { stop?: boolean }, command: Command) => {
      if (port === undefined ? stop : !/^\d+$/.test(port)) throw new UsageError("Give a port, such as 5173.");
      const api = await connect();
      const { sessionId } = (await sessionNamed(api, id, { stakes: port === undefined ? "reads" : "acts" })).session;
      if (port === undefined) {
        const servers = await api.servers.list(sessionId);
        const rows = table(servers.map((one) => [String(one.port), plainText(one.command)]));
        return report(command, { servers }, () => rows || "None of this session's processes listens on a port.");
      }
      if (stop) return report(command, await api.servers.stop(sessionId, Number(port)), () => "");
      const link = await api.servers.open(sessionId, Number(port), { named: true });
      return report(command, link, () => link.url);
    });
}

export function devCommand(task: Command, idHelp: string): void {
  takeTaskTitle(task.command("dev"))
    .description("show a task's dev server and its log")
    .argument("<id>", idHelp)
    .option("--start", "start it, unless it runs")
    .option("--stop", "stop it")
    .action(async (id: string, { start, stop }: { start?: boolean; stop?: boolean }, command: Command) => {
      const { tasks } = await connect();
      if (stop) await tasks.stopDev(id);
      const dev = await (start ? tasks.startDev(id) : tasks.dev(id));
      const state = { off: "does not run", running: `runs, with PORT=${dev.port}`, exited: "has ended" }[dev.state];
      await report(command, dev, () => plainText(`\`${dev.command}\` ${state}.\n\n${dev.log}`).trim());
    });
}
