import { withoutOptions } from "../shared/options.ts";

const ADDS_RIGHTS = /^--(tools|mcp-config|permission-mode|setting-sources|(allow-)?dangerously-[\w-]+|chrome)\b/;

/**
 * A mode is not enough: `dontAsk` obeys the user's allow rules, plan mode lets some commands run, and the desk can change
 * either. So the launch has no tool that writes and no MCP server. The project's settings can name programs, and may be
 * part of the work under review, so they stay unread.
 */
export function readOnlyArgs(givenArgs: string[]): string[] {
  return [
    ...withoutOptions(givenArgs, ADDS_RIGHTS),
    ...[
      "--permission-mode",
      "dontAsk",
      "--tools",
      "Read,Grep,Glob",
      "--strict-mcp-config",
      "--setting-sources",
      "user",
    ],
  ];
}
