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
export function settingsOf(config: ServeConfig): Served[] {
  return config ? [config, ...Object.values(config.Foreground ?? {})] : [];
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
