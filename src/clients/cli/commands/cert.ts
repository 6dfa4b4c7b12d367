import type { Command } from "commander";
import type { Certificate } from "../../../platform/certificates/certificate.ts";
import { findHome } from "../../../platform/home.ts";
import type { Home } from "../../../platform/home.ts";
import { httpOrigin, isLoopback, reachableAt } from "../../../platform/network.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { DaemonInfo } from "../../../protocol/machine.ts";
import { refuseAnyAgent } from "../daemon-control.ts";
import { checkAddress, connectAsConfigured, HOST_HELP, settleAddress } from "../host.ts";
import { indent, report, style, wrap } from "../output.ts";
import { renderFingerprint, renderQr } from "../render/pairing.ts";

export function certCommand(program: Command): void {
  program
    .command("cert")
    .description("make a certificate for the local network, serve HTTPS with it, and say how a phone trusts it")
    .option("--host <address>", HOST_HELP)
    .addHelpText(
      "after",
      `
A phone trusts the certificate once. It must trust a new one after ten years,
when the machine gets a new public address, or when a certificate from CodeTap
0.1.0 is renewed. \`codetap pair\` tells you when that has happened.`,
    )
    .action(async (_options, command: Command) => {
      const home = findHome();
      await refuseAnyAgent(home, "make a certificate");
      const given = { host: command.optsWithGlobals<{ host?: string }>().host, insecure: false };
      const { certificate, made } = await certify(home, reachableAt(await checkAddress(home, given)));
      await settleAddress(home, given);
      const daemon = await (await connectAsConfigured(home)).daemon();
      const facts = {
        made,
        url: daemon.url,
        authorityUrl: `${httpOrigin(reachableAt(daemon.host), daemon.port)}/ca.crt`,
        fingerprint: certificate.authority?.fingerprint256 ?? "",
        expiresAt: Date.parse(certificate.leaf.validTo),
      };
      await report(command, facts, () => render(facts, daemon));
    });
}

async function certify(home: Home, address: string): Promise<{ certificate: Certificate; made: boolean }> {
  const { readCertificate } = await import("../../../platform/certificates/certificate.ts");
  const { ensureCertificate } = await import("../../../platform/certificates/renewal.ts");
  const { loadConfig } = await import("../../../platform/config.ts");
  const old = readCertificate(home);
  if (old && !old.authority) {
    throw new CodeTapError(
      "conflict",
      `${home.certificate} is your own, and CodeTap serves HTTPS with it. To have a local one made, move it and key.pem away.`,
    );
  }
  const certificate = await ensureCertificate(home, { address, allowedHosts: loadConfig(home).allowedHosts });
  return { certificate, made: certificate.cert !== old?.cert };
}

async function render(
  facts: { made: boolean; authorityUrl: string; fingerprint: string; expiresAt: number },
  { url, host, publicUrl }: DaemonInfo,
): Promise<string> {
  const until = new Date(facts.expiresAt).toISOString().slice(0, 10);
  const heading = `${facts.made ? "Made a certificate" : "Kept the certificate"}, good until ${until}. CodeTap is at ${style("bold", url)}`;
  if (isLoopback(host))
    return `${heading}\nOnly this computer can reach it. For a phone on your network: codetap --host 0.0.0.0`;
  const steps = (system: string, text: string): string => indent(`${style("bold", system)}\n${indent(wrap(text, 4))}`);
  return [
    heading,
    `1. On each phone, scan this or open ${facts.authorityUrl}`,
    await renderQr(facts.authorityUrl),
    "2. Trust what it downloads.",
    steps(
      "iPhone and iPad (open it in Safari)",
      "Settings > General > VPN & Device Management > CodeTap > Install. Then Settings > General > About > Certificate Trust Settings, and turn CodeTap on.",
    ),
    steps(
      "Android",
      'In Settings, search for "CA certificate". Choose it, then Install anyway, then the downloaded file.',
    ),
    indent(
      `${style("bold", "It comes over plain HTTP, so check that its SHA-256 fingerprint is")}\n${renderFingerprint(facts.fingerprint)}`,
    ),
    publicUrl
      ? "3. Run `codetap --public-url off`, so that pairing codes carry this address."
      : "3. Run `codetap pair`. A phone that is paired already offers the new address.",
  ].join("\n\n");
}
