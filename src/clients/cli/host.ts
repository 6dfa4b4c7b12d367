import { definedEnv } from "../../platform/home.ts";
import type { Home } from "../../platform/home.ts";
import { canListenOn, EVERYWHERE, isEnclosed, isLoopback, localOrigin } from "../../platform/network.ts";
import { BUILD } from "../../protocol/build.ts";
import type { DaemonInfo } from "../../protocol/machine.ts";
import type { Api } from "../api/api.ts";
import { localApi } from "../api/local.ts";
import { isRunning } from "../api/start.ts";
import { connect, refuseAgent, stopDaemon } from "./daemon-control.ts";
import { indent, style, UsageError, wrap } from "./output.ts";

export interface AddressOptions {
  host?: string;
  /** Holds until a host is chosen without it. */
  insecure?: boolean;
  tailscale?: boolean;
  /** `off` forgets it. */
  publicUrl?: string;
}

const LOCAL_NETWORK = "0.0.0.0";
const HTTP_WARNING =
  "HTTP is unencrypted: others on this network could read your sessions or take them over. Use it only inside a VPN.";
const HTTPS_HINT = "Notifications and installing the app need HTTPS: `codetap --tailscale`, or `codetap cert`.";
const NO_NETWORK =
  "This computer has no address on a local network, so no phone can reach it. Join one, then run `codetap pair`.";
const PROXY_HINT = "A proxy on another host needs `codetap --insecure`, or must speak HTTPS to CodeTap.";
const PROXY_WARNING =
  "It also takes plain HTTP from any address (--insecure). Choosing a --host again without that ends it.";

export const HOST_HELP = `where to listen: 127.0.0.1 (this computer) or ${LOCAL_NETWORK} (the local network); this is remembered`;
export const INSECURE_HELP =
  "take plain HTTP from any address, for a VPN or a proxy on another host; this is remembered";

/** Who can reach the daemon, and how safely. */
export function renderReach(daemon: DaemonInfo): string {
  const { host, url, publicUrl, warning } = daemon;
  const isCutOff = EVERYWHERE.includes(host) && !publicUrl && isLoopback(new URL(url).hostname);
  const warnings = [isCutOff ? NO_NETWORK : undefined, warning].filter((text) => text !== undefined);
  return [describeReach(daemon), ...warnings.map((text) => style("yellow", wrap(text)))].join("\n");
}

function describeReach({ host, url, publicUrl, insecure }: DaemonInfo): string {
  if (isLoopback(host) && !publicUrl)
    return style("dim", `This computer only. For a phone on your network: codetap --host ${LOCAL_NETWORK}`);
  if (url.startsWith("http:") && !publicUrl && isEnclosed(host))
    return style("dim", wrap(`Your tailnet only. ${HTTPS_HINT}`));
  if (url.startsWith("http:")) return `${style("yellow", wrap(HTTP_WARNING))}\n${style("dim", wrap(HTTPS_HINT))}`;
  const encrypted = style("dim", "Encrypted, so the app can be installed and can notify you.");
  if (isLoopback(host) || isEnclosed(host)) return encrypted;
  if (insecure) return `${encrypted}\n${style("yellow", wrap(PROXY_WARNING))}`;
  return publicUrl ? `${encrypted}\n${style("dim", wrap(PROXY_HINT))}` : encrypted;
}

/** Refuses flags that cannot work, and changes nothing. Gives the address that they would have the daemon listen on. */
export async function checkAddress(home: Home, given: AddressOptions): Promise<string> {
  const { loadConfig, isHost, toPublicUrl, LOOPBACK } = await import("../../platform/config.ts");
  refuseAgent("start CodeTap or pair a device");
  // A wrong value must not be remembered, or no later command could start the daemon.
  if (given.host !== undefined && !(isHost(given.host) && canListenOn(given.host))) {
    throw new UsageError(
      `"${given.host}" is not an IP address of this machine. Use ${LOOPBACK} for this computer only, or ${LOCAL_NETWORK} for the local network.`,
    );
  }
  if (given.publicUrl !== undefined && given.publicUrl !== "off" && !toPublicUrl(given.publicUrl)) {
    throw new UsageError(
      `"${given.publicUrl}" is not an address with no path, such as https://codetap.example.com. \`--public-url off\` forgets the one that is set.`,
    );
  }
  const host = given.host ?? loadConfig(home).host ?? LOOPBACK;
  if (given.insecure && isLoopback(host))
    throw new UsageError(`--insecure does nothing while only this computer can connect. Add --host ${LOCAL_NETWORK}.`);
  return host;
}

/** Remembers the flags, or else what the user answers at the first run. Tailscale needs a daemon in the background. */
export async function settleAddress(
  home: Home,
  given: AddressOptions,
  { mayAsk = false, offersTailscale = false } = {},
): Promise<void> {
  const { loadConfig, saveHost, saveInsecure, savePublicUrl, toPublicUrl, LOOPBACK } =
    await import("../../platform/config.ts");
  const { findTailscale } = await import("../../platform/tailscale/command.ts");
  const { prepareServe } = await import("../../platform/tailscale/serve.ts");
  await checkAddress(home, given);
  const config = loadConfig(home);
  const env = definedEnv(process.env);
  const isFirst = [config.host, config.publicUrl, ...Object.values(given)].every((value) => value === undefined);
  const chosen = isFirst && mayAsk ? await ask(LOOPBACK, offersTailscale && findTailscale(env) !== undefined) : given;
  const host = chosen.host ?? config.host ?? LOOPBACK;
  const saveListening = (): void => {
    if (chosen.host) saveHost(home, chosen.host);
    if (chosen.host || chosen.insecure !== undefined) saveInsecure(home, chosen.insecure ?? false);
  };

  if (chosen.tailscale) {
    if (config.port === 0) throw new UsageError("Tailscale needs a port that stays the same. Set one other than 0.");
    const serve = await prepareServe(
      env,
      localOrigin(host, config.port),
      config.tailscale ? config.publicUrl : undefined,
    );
    saveListening();
    // Even the trial would open the port to the tailnet, whatever program held it.
    const { port } = await (await connectAsConfigured(home, config.port)).daemon();
    if (port !== config.port)
      throw new UsageError(`The service has port ${port}, not ${config.port}. Run \`codetap service install\` first.`);
    const url = await serve();
    savePublicUrl(home, url, true);
    // The daemon reads the config as it starts.
    if (!config.tailscale) await stopDaemon(home, false);
    if (config.publicUrl !== url) await warnOfStrayServe(config);
    return;
  }
  if (chosen.publicUrl !== undefined) savePublicUrl(home, toPublicUrl(chosen.publicUrl));
  saveListening();
}

/** Says so if Tailscale leads that address to another program than the daemon. */
export async function warnOfStrayServe({ publicUrl, port }: Pick<DaemonInfo, "publicUrl" | "port">): Promise<void> {
  if (!publicUrl) return;
  const { checkServe } = await import("../../platform/tailscale/serve.ts");
  const warning = await checkServe(definedEnv(process.env), publicUrl, port);
  if (warning) process.stderr.write(`${wrap(warning)}\n\n`);
}

/** The daemon, started anew if it is of another build or address. The agents outlive it, so that costs nothing. */
export async function connectAsConfigured(home: Home, port?: number): Promise<Api> {
  const { loadConfig, LOOPBACK } = await import("../../platform/config.ts");
  const { readCertificate } = await import("../../platform/certificates/certificate.ts");
  const { host = LOOPBACK, publicUrl, insecure } = loadConfig(home);
  const certificate = readCertificate(home)?.leaf.fingerprint256;
  const wanted = {
    build: BUILD,
    host,
    publicUrl,
    insecure: insecure || undefined,
    certificate,
    ...(port !== undefined && { port }),
  };
  const running: Record<string, unknown> | false = (await isRunning(localApi(home))) && (await localApi(home).daemon());
  if (running && Object.entries(wanted).some(([name, value]) => running[name] !== value)) await stopDaemon(home, false);
  const { installedService, writeStartScript } = await import("../../platform/service/service.ts");
  // An upgrade may have put this copy in another place.
  if (installedService(home)) writeStartScript(home);
  return connect(home);
}

async function ask(loopback: string, hasTailscale: boolean): Promise<AddressOptions> {
  const under = (text: string): string => wrap(text, 5).replace(/^/gm, "   ");
  const choices: [text: string, AddressOptions][] = [
    ["This computer only (no phone yet)", { host: loopback }],
    [
      `The local network\n${style("dim", under("HTTPS, with a certificate that each phone trusts once."))}`,
      { host: LOCAL_NETWORK },
    ],
  ];
  if (hasTailscale) {
    const why =
      "HTTPS from anywhere, inside your tailnet, with notifications. It uses `tailscale serve` while CodeTap runs.";
    choices.push([`Tailscale (recommended)\n${style("dim", under(why))}`, { tailscale: true }]);
  }
  const { createInterface } = await import("node:readline/promises");
  const reader = createInterface({ input: process.stdin, output: process.stdout });
  const list = choices.map(([text], index) => `${index + 1}  ${text}`).join("\n");
  process.stdout.write(`How will your phone reach this machine?\n\n${indent(list)}\n\n`);
  const left = new Promise<undefined>((resolve) => reader.once("close", () => resolve(undefined)));
  const question = `Choose ${hasTailscale ? "1, 2 or 3" : "1 or 2"} [1]: `;
  try {
    for (;;) {
      const answer = (await Promise.race([reader.question(question).catch(() => undefined), left]))?.trim();
      if (answer === undefined) throw new Error("Nothing was chosen, so CodeTap did not start.");
      const choice = choices[Number(answer || 1) - 1];
      if (choice) return choice[1];
    }
  } finally {
    reader.close();
    process.stdout.write("\n");
  }
}
