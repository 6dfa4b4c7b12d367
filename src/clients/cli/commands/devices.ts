import type { Command } from "commander";
import { oneLine } from "../../../protocol/text.ts";
import { connect } from "../daemon-control.ts";
import { renderReach, warnOfStrayServe } from "../host.ts";
import { age, report, table } from "../output.ts";
import { renderPairing } from "../render/pairing.ts";

export function deviceCommands(program: Command): void {
  program
    .command("pair")
    .description("show a QR code that pairs one device")
    .action(async (_options, command: Command) => {
      const api = await connect();
      const pairing = await api.createPairing();
      const daemon = await api.daemon();
      await warnOfStrayServe(daemon);
      await report(command, pairing, async () => `${await renderPairing(pairing)}\n\n${renderReach(daemon)}`);
    });

  const devices = program
    .command("devices")
    .description("list, rename and revoke the paired devices")
    .action(async (_options, command: Command) => {
      const list = await (await connect()).devices();
      const rows = list.map(({ id, name, pairedAt, lastSeen }) => [
        id,
        oneLine(name, 60),
        `paired ${age(pairedAt)} ago`,
        `seen ${age(lastSeen)} ago`,
      ]);
      await report(command, list, () => table(rows) || "No device is paired. Pair one with `codetap pair`.");
    });

  devices
    .command("rename")
    .description("give a device another name")
    .argument("<device>", "its id, from `codetap devices`")
    .argument("<name...>", "its new name")
    .action(async (id: string, name: string[], _options, command: Command) => {
      await report(command, await (await connect()).renameDevice(id, name.join(" ")), () => "Renamed.");
    });

  devices
    .command("revoke")
    .description("take a device's access away, at once")
    .argument("<device>", "its id, from `codetap devices`")
    .action(async (id: string, _options, command: Command) => {
      await report(command, await (await connect()).revokeDevice(id), () => "Revoked.");
    });
}
