import { spawn } from "node:child_process";
import { join } from "node:path";
import { listFolder, readText } from "./files.ts";
import type { Env } from "./home.ts";
import { findExecutable, runProgram } from "./programs.ts";

const SUPPLIES = "/sys/class/power_supply";

/** How this machine is kept from sleeping. */
export interface Power {
  /** Commands that prevent sleep until their input ends, the best first. */
  holders: string[][];
  isOnMains(): Promise<boolean>;
}

/** Undefined where nothing can keep the machine awake. */
export function findPower(env: Env, supplies = SUPPLIES): Power | undefined {
  const [caffeinate, pmset, inhibit, cat = "/bin/cat"] = ["caffeinate", "pmset", "systemd-inhibit", "cat"].map((name) =>
    findExecutable(name, env.PATH),
  );
  // Linux has a `caffeinate` too, which is another program.
  if (caffeinate && pmset) return { holders: [[caffeinate, "-i", cat]], isOnMains: () => macIsOnMains(pmset, env) };
  if (!inhibit) return undefined;
  const reason = ["--who=CodeTap", "--why=A coding agent is running"];
  return {
    // Desktops heed only `sleep`, which the system refuses to a user who is not at its screen.
    holders: ["idle:sleep", "idle"].map((what) => [inhibit, `--what=${what}`, ...reason, cat]),
    isOnMains: async () => !listFolder(supplies).some((name) => isDraining(join(supplies, name))),
  };
}

/**
 * Runs a holder, and gives the function that ends it. Its input is a pipe from this process, so it also ends when this
 * process is killed. `failed` hears of any other end.
 */
export function startHolder([file = "", ...args]: string[], env: Env, failed: (said: string) => void): () => void {
  const child = spawn(file, args, { cwd: "/", env, detached: true, stdio: ["pipe", "ignore", "pipe"] });
  let [said, isWanted] = ["", true];
  child.stderr.setEncoding("utf8").on("data", (text: string) => (said += text));
  child.stdin.on("error", () => undefined);
  child.on("error", (error) => (said = error.message)).on("close", () => isWanted && failed(said.trim()));
  return () => {
    isWanted = false;
    child.stdin.destroy();
  };
}

async function macIsOnMains(pmset: string, env: Env): Promise<boolean> {
  const result = await runProgram({ argv: [pmset, "-g", "ps"], cwd: "/", env }).catch(() => undefined);
  return result?.stdout.includes("'AC Power'") ?? false;
}

/** The battery of a mouse has the scope `Device`. */
function isDraining(supply: string): boolean {
  const field = (name: string): string | undefined => readText(join(supply, name))?.trim();
  try {
    return field("scope") !== "Device" && field("status") === "Discharging";
  } catch {
    // An empty battery bay cannot be read.
    return false;
  }
}
