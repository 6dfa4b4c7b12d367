import { once } from "node:events";
import fs from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Env, findHome } from "../../platform/home.ts";
import { parseJsonc, readJsonc } from "../../platform/jsonc.ts";
import type { Program } from "../../platform/programs.ts";
import { newToken } from "../../platform/secrets.ts";
import type { Launch, LaunchPlan } from "../adapter.ts";
import { isRecord } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { hookScriptPath } from "../shared/hook-script.ts";
import { MCP_SERVER, mcpCommand, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { outsideAccount, sourcesOfAccount } from "./accounts.ts";
import type { Store } from "./copies.ts";
import { readExchange, type ServerOptions, writeExchange } from "./exchange.ts";
import { awaitFirstStart } from "./first-start.ts";
import { prepareResume } from "./import.ts";
import { copiesFolder, databasePath } from "./paths.ts";
import { refuseProjectPlugins } from "./project.ts";

export const HOST = "127.0.0.1";
export const USER = "opencode";

/** With any plugin, OpenCode waits for an npm install that ours does not need. Offline that would take over a minute. */
const NO_LONG_INSTALL = { npm_config_fetch_retries: "0", npm_config_fetch_timeout: "10000" };

export function storeOf({ env }: Launch): Store {
  return { database: databasePath(env), folder: copiesFolder(join(findHome(env).journal, "opencode"), env) };
}

export async function planLaunch(launch: Launch): Promise<LaunchPlan> {
  const { folder, resume, readOnly = false, settings } = launch;
  if (readOnly) refuseProjectPlugins(launch.cwd);
  if (resume) await prepareResume(launch, resume, launch.resumePath);
  const [port, password] = [await freePort(), newToken()];
  await awaitFirstStart(launch, { host: HOST, port });
  writeExchange(folder, "server", { port, password });
  if (!readOnly) writeExchange(folder, "mode", (settings.permissionMode ?? "ask").replace("plan", "ask"));
  const env: Env = { ...sharedEnv(launch), OPENCODE_CONFIG_CONTENT: "" };
  const { command, args } = mcpCommand(folder);
  const options: ServerOptions = {
    folder,
    hookScript: hookScriptPath(folder),
    shellEnv: {
      ...Object.fromEntries(Object.keys(env).map((name) => [name, launch.env[name] ?? null])),
      ...outsideAccount(launch.env),
      OPENCODE_SERVER_PASSWORD: null,
    },
    mcp: { name: MCP_SERVER, command: [command, ...args], timeout: TOOL_SECONDS * 1000, unasked: launch.unaskedTools },
    uploads: launch.uploads,
    isReadOnly: readOnly,
    account: sourcesOfAccount(launch.env),
    hasMode: settings.permissionMode !== undefined,
  };
  const given = parseJsonc("OPENCODE_CONFIG_CONTENT", launch.env.OPENCODE_CONFIG_CONTENT ?? "");
  env.OPENCODE_CONFIG_CONTENT = withPlugin(given, launch.cwd, installPlugin(folder, "server"), options);
  return {
    args: ["serve", "--hostname", HOST, "--port", String(port), ...(readOnly ? [] : launch.extraArgs)],
    env,
    conversationId: resume,
    placeholder: "Starting OpenCode…",
  };
}

/** The terminal UI, as a second client of the launch's server. */
export function uiProgram(launch: Launch, sessionId: string): Program {
  const { binary, cwd, folder, env } = launch;
  const [path, usersPath] = [
    join(folder, "tui.json"),
    env.OPENCODE_TUI_CONFIG && resolve(cwd, env.OPENCODE_TUI_CONFIG),
  ];
  const users = usersPath ? readJsonc(usersPath) : {};
  fs.writeFileSync(path, withPlugin(users, dirname(usersPath || path), installPlugin(folder, "desk"), { folder }));
  const argv = [binary, "attach", `http://${HOST}:${readExchange(folder, "server")?.port}`, "--session", sessionId];
  return { argv, cwd, env: { ...env, ...sharedEnv(launch), OPENCODE_TUI_CONFIG: path } };
}

function sharedEnv({ folder, env, readOnly }: Launch): Env {
  // A proxy must never see the password.
  const direct = [env.no_proxy ?? env.NO_PROXY, HOST, "localhost"].filter(Boolean).join();
  return {
    ...NO_LONG_INSTALL,
    no_proxy: direct,
    NO_PROXY: direct,
    OPENCODE_SERVER_USERNAME: USER,
    OPENCODE_SERVER_PASSWORD: readExchange(folder, "server")?.password ?? "",
    // The work under review can hold plugins, tools and servers, which OpenCode would run as it starts.
    ...(readOnly && { OPENCODE_DISABLE_PROJECT_CONFIG: "1" }),
  };
}

/** The launch gets a copy of the plugin, so that a running agent keeps it through an upgrade of CodeTap. */
function installPlugin(folder: string, name: "server" | "desk"): string {
  const [file, path] = [`opencode-${name}.mjs`, join(folder, `${name}.mjs`)];
  fs.copyFileSync(new URL(file, import.meta.url), path);
  return pathToFileURL(path).href;
}

/** `base` is the folder from which the config names its own plugins. */
function withPlugin(config: unknown, base: string, url: string, options: object): string {
  const absolute = (spec: unknown): unknown => {
    if (Array.isArray(spec)) return spec.with(0, absolute(spec[0]));
    return typeof spec === "string" && spec.startsWith(".") ? resolve(base, spec) : spec;
  };
  const plugin = [...listField(config, "plugin").map(absolute), [url, options]];
  return JSON.stringify({ ...(isRecord(config) && config), plugin });
}

/** OpenCode listens on no Unix socket, and takes port 0 to mean its usual one. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
