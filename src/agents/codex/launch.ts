import type { Launch } from "../adapter.ts";
import { accountArgs } from "./accounts.ts";
import { hookTrustArgs } from "./hook-trust.ts";
import { mcpArgs } from "./mcp.ts";
import { readOnlyArgs } from "./read-only.ts";
import { trustArgs } from "./trust.ts";

/** What `app-server` and `exec` both take. `mcpKeys` are more settings of our MCP server. */
export async function launchArgs(launch: Launch, ...mcpKeys: string[]): Promise<string[]> {
  const common = [...(await accountArgs(launch.env)), ...(await hookTrustArgs(launch))];
  if (launch.readOnly) return [...common, ...(await readOnlyArgs(launch))];
  const trust = launch.trust ? trustArgs(launch.cwd) : [];
  return [...common, ...trust, ...mcpArgs(launch, ...mcpKeys), ...launch.extraArgs];
}
