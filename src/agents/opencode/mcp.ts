import fs from "node:fs";
import { editJsonc, removeJsonc } from "../../platform/jsonc.ts";
import type { McpSupport } from "../facets.ts";
import { MCP_SERVER, mcpCommand, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { configPaths } from "./paths.ts";

export const openCodeMcp: McpSupport = {
  async install({ env, folder }) {
    const paths = configPaths(env);
    const path = paths.findLast((one) => fs.existsSync(one)) ?? paths[1] ?? "";
    const { command, args } = mcpCommand(folder);
    editJsonc(path, ["mcp", MCP_SERVER], { type: "local", command: [command, ...args], timeout: TOOL_SECONDS * 1000 });
    return path;
  },
  async uninstall({ env }) {
    for (const path of configPaths(env)) removeJsonc(path, ["mcp", MCP_SERVER]);
  },
};
