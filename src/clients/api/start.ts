import { fileURLToPath } from "node:url";
import { poll } from "../../platform/async.ts";
import type { Home } from "../../platform/home.ts";
import { CodeTapError, isErrorCode } from "../../protocol/errors.ts";
import { NO_DAEMON } from "../../protocol/mcp.ts";
import type { Api } from "./api.ts";
import { localApi } from "./local.ts";
import type { StartReport } from "./start-service.ts";

/** Every chunk of the build lies beside it. */
const CLI = fileURLToPath(new URL("codetap.js", import.meta.url));

/** The daemon, started if it is not running: by its service, if it has one. `started` is called if it was not. */
export async function ensureDaemon(home: Home, started?: (api: Api) => Promise<void>): Promise<Api> {
  const api = localApi(home);
  if (await isRunning(api)) return api;
  if (process.env.CODETAP_LAUNCH) throw new CodeTapError("offline", NO_DAEMON);
  const { startIfService } = await import("./start-service.ts");
  for (let tries = 0; ; tries++) {
    const report = (await startIfService(home, () => isRunning(api))) ?? (await spawnDaemon(home));
    if (report.ready) await started?.(api);
    // Another command may be starting one, or the last one may still be stopping.
    if (report.ready || (report.code === "conflict" && (await poll(() => isRunning(api), 3000, 50)))) return api;
    if (report.code !== "conflict" || tries >= 5) throwFailure(report);
  }
}

export function throwFailure({ code, error }: StartReport & { ready: false }): never {
  throw new CodeTapError(isErrorCode(code) ? code : "internal", error);
}

export function isRunning(api: Api): Promise<boolean> {
  return api.health().then(
    () => true,
    (error: unknown) => {
      if (error instanceof CodeTapError && error.code === "offline") return false;
      throw error;
    },
  );
}

async function spawnDaemon(home: Home): Promise<StartReport> {
  const { spawn } = await import("node:child_process");
  const { findNode } = await import("../../platform/node.ts");
  const { usersShell } = await import("../../platform/login-shell.ts");
  const env = { ...process.env, SHELL: usersShell(process.env), CODETAP_HOME: home.root };
  const child = spawn(findNode(), [CLI, "serve"], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  return new Promise<StartReport>((resolve, reject) => {
    child.on("error", reject).on("message", (report: StartReport) => resolve(report));
    child.on("disconnect", () =>
      resolve({
        ready: false,
        code: "internal",
        error: "CodeTap ended as it started. Run `codetap serve` to see why.",
      }),
    );
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
