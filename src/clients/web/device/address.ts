import type { DaemonInfo } from "../../../protocol/machine.ts";
import type { Api } from "../../api/api.ts";

export const INSECURE_COST =
  "Others on this network could read your sessions or take them over, and there are no notifications, no offline view and no installed app.";

/** The daemon's address, if it is not this page's and another device could reach it. */
export function otherAddress(daemon: DaemonInfo | undefined): string | undefined {
  const origin = daemon && new URL(daemon.url).origin;
  return !origin || origin === location.origin || isLocal(origin) ? undefined : origin;
}

export function isLocal(url: string): boolean {
  return /^(127\.[\d.]+|localhost|\[::1\])$/.test(new URL(url).hostname);
}

/** A browser keeps separate storage for each address, so the device must be paired again there. */
export async function pairAtOtherAddress(api: Api): Promise<void> {
  const { url, trust } = await api.createPairing();
  location.assign(trust?.url ?? url);
}
