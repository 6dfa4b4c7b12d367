import type { Command } from "commander";
import { findHome } from "../../../platform/home.ts";
import { VERSION } from "../../../protocol/build.ts";
import { hasTerminal } from "../attach.ts";
import { refuseAnyAgent } from "../daemon-control.ts";
import { connectAsConfigured, renderReach, settleAddress, warnOfStrayServe } from "../host.ts";
import type { AddressOptions } from "../host.ts";
import { indent, report, style, wantsJson } from "../output.ts";
import { renderAgents } from "../render/agents.ts";
import { renderPairing } from "../render/pairing.ts";

/** `codetap` alone: starts the daemon, and shows the agents, the address and a pairing code. */
export async function start(command: Command, given: AddressOptions): Promise<void> {
  const home = findHome();
  await refuseAnyAgent(home, "pair a device or change CodeTap's address");
  await settleAddress(home, given, { mayAsk: hasTerminal() && !wantsJson(command), offersTailscale: true });
  const api = await connectAsConfigured(home);
  // Pairing comes first, since it may renew the certificate.
  const pairing = await api.createPairing();
  const [daemon, adapters] = await Promise.all([api.daemon(), api.adapters()]);
  await warnOfStrayServe(daemon);
  await report(command, { ...daemon, version: VERSION, adapters, pairing }, async () => {
    const heading = `${style("bold", `CodeTap ${VERSION}`)} is running at ${style("bold", daemon.url)}`;
    const found = adapters.filter(({ available }) => available).length;
    const next = [
      ...(found > 0 ? ["`codetap new` starts an agent here, and `codetap stop` stops CodeTap."] : []),
      ...(found < adapters.length ? ["`codetap agents` says how to add the agents that are missing."] : []),
    ];
    return [
      `${heading}\n${renderReach(daemon)}`,
      indent(renderAgents(adapters)),
      await renderPairing(pairing),
      next.join("\n"),
    ].join("\n\n");
  });
}
