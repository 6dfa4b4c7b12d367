// What the daemon and the stand-in both know of a port.
import { join } from "node:path";
import { readMcpAddress } from "../../agents/shared/mcp-address.ts";
import { listFolder } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";

/** The launches that were given a port. */
export function launchPorts({ launches }: Home): { folder: string; port: number }[] {
  return listFolder(launches).flatMap((id) => {
    const folder = join(launches, id);
    const address = readMcpAddress(folder);
    return address ? { folder, port: Number(new URL(address.url).port) } : [];
  });
}

/** Where a daemon asks the stand-in for its port. */
export function standInSocket({ run }: Home, port: number): string {
  return join(run, `mcp-${port}.sock`);
}
