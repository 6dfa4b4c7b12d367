// Runs inside OpenCode's server, so what it does goes on while no daemon runs.
import { execFile } from "node:child_process";
import { dropForeignKeys } from "../config-keys.ts";
import { isAllowedByMode, type ServerOptions, writeExchange } from "../exchange.ts";
import { type FaultEvent, faultKeeper } from "../faults.ts";
import { applyRules, type Config } from "../rules.ts";

interface Host {
  client: {
    postSessionIdPermissionsPermissionId(call: {
      path: { id: string; permissionID: string };
      body: { response: "once" };
    }): Promise<unknown>;
  };
}

interface Asked {
  type: string;
  properties: { id: string; sessionID: string; permission: string; patterns: string[] };
}

interface Prompt {
  message: { id: string; sessionID: string };
  parts: { id: string; [field: string]: unknown }[];
}

// The server has read it by now. No command, MCP server, formatter or language server inherits it.
delete process.env.OPENCODE_SERVER_PASSWORD;

function server({ client }: Host, options: ServerOptions): object {
  const { folder, hookScript, shellEnv } = options;
  const noteFault = faultKeeper(folder);
  return {
    config(config: Config & { provider?: unknown }): void {
      applyRules(config, options);
      if (options.account) dropForeignKeys(config.provider, options.account);
      writeExchange(folder, "loaded", true);
    },

    async "shell.env"(_call: unknown, { env }: { env: Record<string, string | undefined> }): Promise<void> {
      for (const [name, value] of Object.entries(shellEnv)) env[name] = value ?? undefined;
    },

    async "chat.message"(_call: unknown, { message, parts }: Prompt): Promise<void> {
      const { id: messageID, sessionID } = message;
      const note = await callHook(hookScript, JSON.stringify({ messageID, sessionID }));
      const last = parts.at(-1);
      if (!note || !last) return;
      const text = `<system-reminder>\n${note}\n</system-reminder>`;
      parts.push({ id: `${last.id}n`, messageID, sessionID, type: "text", synthetic: true, text });
    },

    async event({ event }: { event: Asked & FaultEvent }): Promise<void> {
      noteFault(event);
      const { type, properties } = event;
      if (type !== "permission.asked" || !isAllowedByMode(folder, properties)) return;
      const path = { id: properties.sessionID, permissionID: properties.id };
      await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } }).catch(() => undefined);
    },
  };
}

/** The script is silent, and soon done, while the daemon is down. */
function callHook(script: string, body: string): Promise<string> {
  return new Promise((resolve) => {
    const hook = execFile("/bin/sh", [script, "prompt"], (_error, stdout) => resolve(stdout));
    hook.stdin?.on("error", () => undefined).end(body);
  });
}

export default { id: "codetap", server };
