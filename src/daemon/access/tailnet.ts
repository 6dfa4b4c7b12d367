import type { CoreApi } from "../../core/api.ts";
import { keepServing } from "../../platform/tailscale/serve.ts";

export interface Tailnet {
  /** Why phones cannot reach the daemon through Tailscale now. */
  readonly warning: string | undefined;
  stop(): Promise<void>;
}

/** Has Tailscale lead the public address to `target`. Call it once the daemon listens there. */
export function serveTailnet({ config, environments, log }: CoreApi, target: string): Tailnet | undefined {
  const url = config.tailscale && config.publicUrl;
  if (!url) return undefined;
  const stopping = new AbortController();
  let warning: string | undefined;
  const trouble = (text?: string): void => {
    if (text && text !== warning && !stopping.signal.aborted) log.warn(text);
    warning = text;
  };
  const served = environments.recent().then((env) => keepServing(env, { url, target }, stopping.signal, trouble));
  return {
    get warning() {
      return warning;
    },
    stop() {
      stopping.abort();
      return served;
    },
  };
}
