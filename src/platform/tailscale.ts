import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import { poll } from "./async.ts";
import { runCheck } from "./check-command.ts";
import { parseJson } from "./files.ts";
import type { Env } from "./home.ts";
import { findExecutable, runProgram, shellQuote } from "./programs.ts";

/** The Mac app does not put its command on PATH. */
const MAC_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
const HTTPS_PORTS = [443, 8443, 10_000, 10_443];
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const SERVE_MS = 15_000;
const RETRY_MS = { first: 1000, most: 30_000 };

const Status = z.object({
  BackendState: z.string(),
  Self: z.object({ DNSName: z.string() }).nullish(),
  CertDomains: z.array(z.string()).nullish(),
});

const Served = z.object({
  TCP: z.record(z.string(), z.object({ HTTPS: z.boolean().optional() })).nullish(),
  Web: z
    .record(z.string(), z.object({ Handlers: z.record(z.string(), z.object({ Proxy: z.string().optional() })) }))
    .nullish(),
  AllowFunnel: z.record(z.string(), z.boolean()).nullish(),
});
type Served = z.infer<typeof Served>;
const ServeConfig = Served.extend({ Foreground: z.record(z.string(), Served).nullish() }).nullable();
export type ServeConfig = z.infer<typeof ServeConfig>;

export function findTailscale(env: Env): string | undefined {
  return findExecutable("tailscale", env.PATH) ?? findExecutable(MAC_APP, undefined);
}

interface Tailscale {
  run(...args: string[]): Promise<string>;
  read<T>(schema: z.ZodType<T>, ...args: string[]): Promise<T>;
  /** For a command that goes on until the signal is aborted, or until we are killed. It gives what that printed. */
  keep(signal: AbortSignal, ...args: string[]): Promise<string>;
}

function openTailscale(env: Env): Tailscale {
  const binary = findTailscale(env);
  if (!binary)
    throw unavailable("Tailscale was not found. Install it from https://tailscale.com/download, and sign in.");
  // With no terminal, the Mac app's program would open its window.
  const asCommand = { ...env, TAILSCALE_BE_CLI: "1" };
  const keep = async (signal: AbortSignal, ...args: string[]): Promise<string> => {
    const command = `exec ${[binary, ...args].map(shellQuote).join(" ")}`;
    return (await runCheck(command, { cwd: "/", env: asCommand, timeoutMs: LONGEST_TIMER_MS, signal })).output;
  };
  const run = async (...args: string[]): Promise<string> => {
    const { code, stdout, stderr } = await runProgram({ argv: [binary, ...args], cwd: "/", env: asCommand });
    if (code === 0) return stdout;
    throw failure(args, stderr || stdout);
  };
  const read = async <T>(schema: z.ZodType<T>, ...args: string[]): Promise<T> => {
    const parsed = schema.safeParse(parseJson(await run(...args, "--json")));
    if (parsed.success) return parsed.data;
    const fix = "Set Serve up yourself, and give its address to `codetap --public-url`.";
    throw unavailable(`What \`tailscale ${args.join(" ")} --json\` printed is not understood. ${fix}`);
  };
  return { run, read, keep };
}

function failure(args: string[], output: string): CodeTapError {
  const said = oneLine(output, 300) || "no answer";
  const fix = /access denied/i.test(said)
    ? "Let your user manage it, once: `sudo tailscale set --operator=$USER`."
    : "Check that Tailscale runs, and is version 1.52 or later.";
  return unavailable(`\`tailscale ${args.join(" ")}\` failed (${said}). ${fix}`);
}

/**
 * Finds an address in the tailnet for `target`, and keeps `current` if our daemon serves that. The step that it gives
 * proves that Tailscale can serve it, and leaves the address free for the daemon.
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
  const config = await tailscale.read(ServeConfig, "serve", "status");
  if (
    current &&
    new URL(current).hostname === name &&
    proxyIn(Object.values(config?.Foreground ?? {}), current) === target
  )
    return async () => current;
  const { port, isServed } = choosePort(config, name, target);
  return async () => {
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
 * `trouble` is told why it does not, and is told nothing once it does.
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
      if (isSet(await tailscale.read(ServeConfig, "serve", "status"), port))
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
  const before = await tailscale.read(ServeConfig, "serve", "status");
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
    said !== undefined || isSet(await tailscale.read(ServeConfig, "serve", "status").catch(() => null), port);
  if ((await poll(isDecided, SERVE_MS, 100)) && said === undefined) return { ended };
  failed.abort();
  throw failure(args, said ?? "");
}

/** Where Serve sends `url`, if it does. With `lasting`, only a setting that outlasts its command counts. */
export async function proxyOf(env: Env, url: string, lasting = false): Promise<string | undefined> {
  if (!new URL(url).hostname.endsWith(".ts.net") || !findTailscale(env)) return undefined;
  const config = await openTailscale(env).read(ServeConfig, "serve", "status");
  return proxyIn(settingsOf(config).slice(0, lasting ? 1 : undefined), url);
}

/** Only if it leads to a port of ours. Other paths of that address stay. Says whether there was one. */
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

/** The port that serves `target` already, else one with no setting at all. One open to the internet is never taken. */
export function choosePort(config: ServeConfig, name: string, target: string): { port: number; isServed: boolean } {
  const isFunnel = (port: number): boolean =>
    settingsOf(config).some(({ AllowFunnel }) => AllowFunnel?.[`${name}:${port}`]);
  const ours = Object.keys(config?.TCP ?? {})
    .map(Number)
    .find((port) => {
      const proxy = config?.Web?.[`${name}:${port}`]?.Handlers["/"]?.Proxy;
      const leadsHere = proxy?.replace("//localhost:", "//127.0.0.1:").replace(/\/$/, "") === target;
      return leadsHere && config?.TCP?.[port]?.HTTPS && !isFunnel(port);
    });
  const port = ours ?? HTTPS_PORTS.find((free) => !isFunnel(free) && !isSet(config, free));
  if (port !== undefined) return { port, isServed: ours !== undefined };
  throw unavailable(
    `Tailscale already serves on ports ${HTTPS_PORTS.join(", ")}, and CodeTap replaces none of that. ` +
      `Run \`tailscale serve --bg --https=PORT ${target}\` with a free port, and try again.`,
  );
}

/** The lasting ones come first. */
function settingsOf(config: ServeConfig): Served[] {
  return config ? [config, ...Object.values(config.Foreground ?? {})] : [];
}

function isSet(config: ServeConfig, port: number): boolean {
  return settingsOf(config).some(({ TCP }) => TCP?.[port]);
}

function proxyIn(settings: Served[], url: string): string | undefined {
  const address = `${new URL(url).hostname}:${portOf(url)}`;
  return settings.flatMap(({ Web }) => Web?.[address]?.Handlers["/"]?.Proxy ?? [])[0]?.replace(/\/$/, "");
}

function portOf(url: string): number {
  return Number(new URL(url).port) || 443;
}

function unavailable(message: string): CodeTapError {
  return new CodeTapError("unavailable", message);
}
