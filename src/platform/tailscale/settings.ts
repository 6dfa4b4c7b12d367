// What `tailscale serve status` says.
import { z } from "zod";
import { unavailable } from "./command.ts";

const HTTPS_PORTS = [443, 8443, 10_000, 10_443];

const Served = z.object({
  TCP: z.record(z.string(), z.object({ HTTPS: z.boolean().optional() })).nullish(),
  Web: z
    .record(z.string(), z.object({ Handlers: z.record(z.string(), z.object({ Proxy: z.string().optional() })) }))
    .nullish(),
  AllowFunnel: z.record(z.string(), z.boolean()).nullish(),
});
type Served = z.infer<typeof Served>;
export const ServeConfig = Served.extend({ Foreground: z.record(z.string(), Served).nullish() }).nullable();
export type ServeConfig = z.infer<typeof ServeConfig>;

/** The port that serves `target` already, else `preferred` or another that is free. */
export function choosePort(
  config: ServeConfig,
  name: string,
  target: string,
  preferred?: number,
): { port: number; isServed: boolean } {
  const ours = Object.keys(config?.TCP ?? {})
    .map(Number)
    .find((port) => {
      const proxy = config?.Web?.[`${name}:${port}`]?.Handlers["/"]?.Proxy;
      const leadsHere = proxy?.replace("//localhost:", "//127.0.0.1:").replace(/\/$/, "") === target;
      return leadsHere && config?.TCP?.[port]?.HTTPS && !isFunnel(config, name, port);
    });
  const port = ours ?? [preferred ?? [], HTTPS_PORTS].flat().find((one) => isFree(config, name, one));
  if (port !== undefined) return { port, isServed: ours !== undefined };
  throw unavailable(
    `Tailscale already serves on ports ${HTTPS_PORTS.join(", ")}, and CodeTap replaces none of that. ` +
      `Run \`tailscale serve --bg --https=PORT ${target}\` with a free port, and try again.`,
  );
}

/** The lasting setting, then those that end with their command. */
export function settingsOf(config: ServeConfig): Served[] {
  return config ? [config, ...Object.values(config.Foreground ?? {})] : [];
}

/** A port that Funnel opens to the internet is never free, even with nothing behind it. */
export function isFree(config: ServeConfig, name: string, port: number): boolean {
  return !isSet(config, port) && !isFunnel(config, name, port);
}

function isFunnel(config: ServeConfig, name: string, port: number): boolean {
  return settingsOf(config).some(({ AllowFunnel }) => AllowFunnel?.[`${name}:${port}`]);
}

export function isSet(config: ServeConfig, port: number): boolean {
  return settingsOf(config).some(({ TCP }) => TCP?.[port]);
}

export function proxyIn(settings: Served[], url: string): string | undefined {
  const address = `${new URL(url).hostname}:${portOf(url)}`;
  return settings.flatMap(({ Web }) => Web?.[address]?.Handlers["/"]?.Proxy ?? [])[0]?.replace(/\/$/, "");
}

export function portOf(url: string): number {
  return Number(new URL(url).port) || 443;
}
