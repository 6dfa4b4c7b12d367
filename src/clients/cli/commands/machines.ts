import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { JoinBody, JoinedMachine, ListedMachine } from "../../../protocol/joined-machine.ts";
import { plainText } from "../../../protocol/text.ts";
import { connect } from "../daemon-control.ts";
import { age, indent, note, report, style, table, UsageError, wrap } from "../output.ts";

const INSECURE =
  "Its traffic is not encrypted: others on that network could read your sessions or take a shell on that machine.";

export function machineCommands(program: Command): void {
  const machines = program
    .command("machines")
    .description("list, join and remove the other machines in this one's app")
    .action((_options, command: Command) => list(command));

  machines
    .command("list")
    .description("list the joined machines, and why any is not online")
    .action((_options, command: Command) => list(command));

  machines
    .command("add")
    .description("join another machine, so that phones paired here reach it too")
    .argument("[link]", "the link that `codetap pair` prints on that machine; --ssh needs none")
    .option("--ssh <destination>", "go through your own ssh, such as user@host or a name from ~/.ssh/config")
    .option("--name <name>", "what the app calls it; by default its host name")
    .option("--fingerprint <sha256>", "trust the certificate that CodeTap made there; `codetap pair` prints this")
    .option("--insecure", "allow plain HTTP outside a tailnet, to a machine that has --insecure too")
    .addHelpText(
      "after",
      `
Add a machine again to change its address, or after its token was revoked or its
certificate replaced. --ssh needs an sshd that forwards ports.`,
    )
    .action(async (link: string | undefined, options: Omit<JoinBody, "link">, command: Command) => {
      const { ssh, name, fingerprint, insecure } = options;
      if (link === undefined && ssh === undefined)
        throw new UsageError("Give the link from `codetap pair` on the other machine, or --ssh DESTINATION.");
      const machine = await (await connect()).machines.add({ link, ssh, name, fingerprint, insecure });
      if (machine.insecure) note(wrap(INSECURE));
      const next = machine.problem ?? "Its sessions are now in this machine's app.";
      await report(command, machine, () => plainText(`Joined ${machine.name} (${address(machine)}). ${next}`));
    });

  machines
    .command("retry")
    .description("try now to reach a machine that is not online")
    .argument("<machine>", "its name or id")
    .action(async (name: string, _options, command: Command) => {
      const machine = await (await connect()).machines.retry(name);
      if (machine.problem) throw new CodeTapError("offline", machine.problem);
      await report(command, machine, () => `${machine.name} is online.`);
    });

  machines
    .command("remove")
    .description("forget a machine, and revoke this one's token there; its agents keep running")
    .argument("<machine>", "its name or id")
    .action(async (machine: string, _options, command: Command) => {
      const removed = await (await connect()).machines.remove(machine);
      const left = ` It could not be told, so run \`codetap devices revoke ${removed.deviceId}\` there.`;
      await report(command, removed, () => `Removed ${removed.name}.${removed.revoked ? "" : left}`);
    });
}

async function list(command: Command): Promise<void> {
  const api = await connect();
  // A daemon that this command started has heard none of them yet.
  const starting = (await api.machines.list()).filter(({ state }) => state === "connecting");
  await Promise.all(starting.map(({ id }) => api.machines.retry(id)));
  const machines = await api.machines.list();
  await report(command, machines, () => render(machines) || "No machine is joined. See `codetap machines add --help`.");
}

function render(machines: ListedMachine[]): string {
  const rows = machines.map((machine) => [
    machine.name,
    style(machine.state === "online" ? "green" : "red", machine.state),
    address(machine),
    machine.lastSeen === undefined ? `${machine.waiting} waiting` : `seen ${age(machine.lastSeen)} ago`,
  ]);
  const problem = (index: number): string => indent(wrap(plainText(machines[index]?.problem ?? ""), 2));
  const lines = table(rows).split("\n");
  return lines.flatMap((line, index) => [line, problem(index)].filter(Boolean)).join("\n");
}

function address({ url, ssh, insecure }: JoinedMachine): string {
  return ssh === undefined ? `${url}${insecure ? ", not encrypted" : ""}` : `ssh ${ssh}`;
}
