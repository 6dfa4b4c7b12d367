import fs from "node:fs";
import { writeAtomic } from "../../platform/files.ts";
import { definedEnv } from "../../platform/home.ts";
import type { Home } from "../../platform/home.ts";
import { findExecutable } from "../../platform/programs.ts";
import type { Service } from "../../platform/service/manager.ts";
import {
  installedService,
  readServiceEnv,
  serviceFiles,
  servicesOf,
  writeServiceEnv,
  writeStartScript,
} from "../../platform/service/service.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { localApi } from "../api/local.ts";
import { startService } from "../api/start-service.ts";
import { isRunning, throwFailure } from "../api/start.ts";
import { connect, stopDaemon } from "./daemon-control.ts";

interface Installed {
  /** The names of the secrets that it holds. */
  copied: string[];
  /** A sentence about a setting of the system that was changed for it. */
  changed?: string;
}

/** If it fails, it removes a service that it has just made, and starts the daemon again if one ran. */
export async function installService(home: Home): Promise<Installed> {
  const service = chooseService(home);
  const { loadConfig, setsPort } = await import("../../platform/config.ts");
  const { port: configured } = loadConfig(home);
  const { CODETAP_PORT: storedPort, ...stored } = readServiceEnv(home);
  const { env, secrets } = await (
    await import("../../daemon/standalone/service-env.ts")
  ).serviceEnv(definedEnv(process.env), stored);
  const answers = (): Promise<boolean> => isRunning(localApi(home));
  const [isNew, wasRunning] = [!fs.existsSync(service.file), await answers()];
  // The phone knows the port, and this shell may not. One that the user has named comes first.
  const last = wasRunning ? String((await localApi(home).daemon()).port) : storedPort;
  const port = env.CODETAP_PORT || setsPort(home) || last === String(configured) ? undefined : last;
  try {
    fs.mkdirSync(home.root, { recursive: true, mode: 0o700 });
    writeServiceEnv(home, { ...env, ...(port && { CODETAP_PORT: port }) });
    writeStartScript(home);
    writeAtomic(service.file, service.definition(serviceFiles(home).script), 0o644);
    await service.register();
    await stopDaemon(home, false);
    const started = await startService(service, home, answers);
    if (!started.ready) throwFailure(started);
    return { copied: secrets, changed: await service.outlastLogout() };
  } catch (error) {
    if (isNew) await removeService(home).catch(() => undefined);
    if (wasRunning) await connect(home).catch(() => undefined);
    throw error;
  }
}

function chooseService(home: Home): Service {
  if (/\p{Cc}/u.test(home.root))
    throw new CodeTapError(
      "bad_config",
      "A service cannot name a CODETAP_HOME that has a control character. Rename it.",
    );
  const service = servicesOf(home).find(({ command }) => findExecutable(command, process.env.PATH));
  if (service) return service;
  throw new CodeTapError(
    "unavailable",
    "Neither systemctl nor launchctl was found. Have your own supervisor run `codetap serve`, and end only that process when it stops.",
  );
}

/** Gives the file that it removed. Without that file no manager starts it again, even one that is out of reach now. */
export async function removeService(home: Home): Promise<string | undefined> {
  const service = installedService(home);
  if (service) {
    await service.stop().catch(() => undefined);
    await service.unregister().catch(() => undefined);
    fs.rmSync(service.file, { force: true });
  }
  fs.rmSync(serviceFiles(home).folder, { recursive: true, force: true });
  return service?.file;
}
