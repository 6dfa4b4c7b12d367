import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import { poll } from "../async.ts";
import type { Env } from "../home.ts";
import { failure, findTailscale, openTailscale, type Tailscale, unavailable } from "./command.ts";
import { choosePort, isFree, isSet, portOf, proxyIn, ServeConfig, settingsOf } from "./settings.ts";

const SERVE_MS = 15_000;
const RETRY_MS = { first: 1000, most: 30_000 };

const Status = z.object({
  BackendState: z.string(),
  Self: z.object({ DNSName: z.string() }).nullish(),
  CertDomains: z.array(z.string()).nullish(),
});

/**
 * Checks that Tailscale can serve `target`, and changes nothing. Call the result once the daemon listens there: it gives
 * the address in the tailnet. `current` is the one that the daemon is set to serve, and is kept where that can be done.
 */
export async function prepareServe(env: Env, target: string, current?: string): Promise<() => Promise<string>> {
  const tailscale = openTailscale(env);
  const status = await tailscale.read(Status, "status");
  if (status.BackendState !== "Running")
    throw unavailable(`Tailscale is not connected (${oneLine(status.BackendState, 40)}). Run \`tailscale up\`.`);
  const name = status.Self?.DNSName.replace(/\.$/, "");
  // Without this, `tailscale serve` would wait for someone to follow a link that we do not show.
  if (!name || !status.CertDomains?.length) {
    throw unavailable(
      "Your tailnet has no HTTPS yet. Turn on MagicDNS and HTTPS Certificates at https://login.tailscale.com/admin/dns.",
    );
  }
  const before = await readServed(tailscale);
  const kept = current && new URL(current).hostname === name && !before?.TCP?.[portOf(current)] ? current : undefined;
  // This throws if every port is taken.
  if (!kept) choosePort(before, name, target);
  const isHeld = async (url: string): Promise<boolean> =>
    proxyIn(Object.values((await readServed(tailscale))?.Foreground ?? {}), url) === target;
  return async () => {
    // A daemon that has just started is about to take its address, and a trial would compete with it.
    if (kept && (await poll(() => isHeld(kept), SERVE_MS, 100))) return kept;
    const { port, isServed } = choosePort(await readServed(tailscale), name, target, kept ? portOf(kept) : undefined);
    // A lasting setting would lead to whatever program has our port while the daemon is down.
    if (isServed) await tailscale.run("serve", `--https=${port}`, "--set-path=/", "off");
    const trial = new AbortController();
    const { ended } = await hold(tailscale, port, target, trial.signal);
    trial.abort();
    await ended;
    return new URL(`https://${name}:${port}`).origin;
  };
}

/**
 * Has Tailscale serve `target` at `url` until the signal is aborted, and again whenever Tailscale comes back.
 * `trouble` is called with the cause of each failure, and with nothing once Tailscale serves again.
 */
export async function keepServing(
  env: Env,
  { url, target }: { url: string; target: string },
  signal: AbortSignal,
  trouble: (text?: string) => void,
): Promise<void> {
  for (let wait = RETRY_MS.first; !signal.aborted; wait = Math.min(2 * wait, RETRY_MS.most)) {
    try {
      const [tailscale, port] = [openTailscale(env), portOf(url)];
      if (!isFree(await readServed(tailscale), new URL(url).hostname, port))
        throw unavailable(`Tailscale has another setting for ${url}. Run \`codetap --tailscale\` for a new address.`);
      const { ended } = await hold(tailscale, port, target, signal);
      trouble();
      await ended;
      wait = RETRY_MS.first;
    } catch (error) {
      trouble(messageOf(error));
    }
    await sleep(wait, undefined, { signal }).catch(() => undefined);
  }
}

/** Serves a loopback port over HTTPS inside the tailnet, on a free port there, until the signal is aborted. */
export async function serveForNow(
  env: Env,
  local: number,
  signal: AbortSignal,
): Promise<{ port: number; ended: Promise<unknown> }> {
  const tailscale = openTailscale(env);
  const before = await readServed(tailscale);
  let port = local + 1;
  while (isSet(before, port)) port++;
  return { port, ...(await hold(tailscale, port, `http://127.0.0.1:${local}`, signal)) };
}

/** Serve runs in the foreground, so Tailscale forgets the setting when we end, however that happens. */
async function hold(
  tailscale: Tailscale,
  port: number,
  target: string,
  signal: AbortSignal,
): Promise<{ ended: Promise<unknown> }> {
  const args = ["serve", `--https=${port}`, target];
  const failed = new AbortController();
  let said: string | undefined;
  const ended = tailscale.keep(AbortSignal.any([signal, failed.signal]), ...args).then((text) => (said = text));
  const isDecided = async (): Promise<boolean> =>
    said !== undefined || isSet(await readServed(tailscale).catch(() => null), port);
  if ((await poll(isDecided, SERVE_MS, 100)) && said === undefined) return { ended };
  failed.abort();
  throw failure(args, said ?? "");
}

/** Where Serve sends `url`, if it does. With `lasting`, only a setting that outlasts its command counts. */
export async function proxyOf(env: Env, url: string, lasting = false): Promise<string | undefined> {
  if (!new URL(url).hostname.endsWith(".ts.net") || !findTailscale(env)) return undefined;
  const config = await readServed(openTailscale(env));
  return proxyIn(settingsOf(config).slice(0, lasting ? 1 : undefined), url);
}

/** Removes the lasting setting of `url` if it leads to a port of ours, and says whether it did. Other paths stay. */
export async function removeServe(env: Env, url: string, ourPorts: number[]): Promise<boolean> {
  const proxy = await proxyOf(env, url, true);
  if (!ourPorts.some((port) => proxy?.endsWith(`:${port}`))) return false;
  await openTailscale(env).run("serve", `--https=${portOf(url)}`, "--set-path=/", "off");
  return true;
}

/** A warning, if Serve sends `url` to another port than ours. */
export async function checkServe(env: Env, url: string, ourPort: number): Promise<string | undefined> {
  const proxy = await proxyOf(env, url, true).catch(() => undefined);
  if (!proxy || proxy.endsWith(`:${ourPort}`)) return undefined;
  return (
    `Tailscale sends ${url} to ${oneLine(proxy, 100)}, but CodeTap is on port ${ourPort}. Whatever listens there is open to your tailnet. ` +
    `Unless you meant that, run \`tailscale serve --https=${portOf(url)} off\`, then \`codetap --tailscale\`.`
  );
}

function readServed(tailscale: Tailscale): Promise<ServeConfig> {
  return tailscale.read(ServeConfig, "serve", "status");
}
