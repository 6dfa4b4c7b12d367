import type { Launch, LaunchPlan } from "../adapter.ts";
import { accountArgs } from "./accounts.ts";
import { hookTrustArgs } from "./hook-trust.ts";
import { mcpPlan } from "./mcp.ts";
import { readOnlyArgs } from "./read-only.ts";
import { trustArgs } from "./trust.ts";

/** What `app-server` and `exec` both take. `mcpKeys` are more settings of our MCP server. */
export async function commonPlan(launch: Launch, ...mcpKeys: string[]): Promise<LaunchPlan> {
  const common = [...(await accountArgs(launch.env)), ...(await hookTrustArgs(launch))];
  if (launch.readOnly) return { args: [...common, ...(await readOnlyArgs(launch))] };
  const trust = launch.trust ? trustArgs(launch.cwd) : [];
  const mcp = mcpPlan(launch, ...mcpKeys);
  return { args: [...common, ...trust, ...mcp.args, ...launch.extraArgs], env: mcp.env };
}
