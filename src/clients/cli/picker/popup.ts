import { definedEnv, findHome } from "../../../platform/home.ts";
import { runProgram } from "../../../platform/programs.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { localApi } from "../../api/local.ts";
import { refuseAgent } from "../daemon-control.ts";
import { UsageError } from "../output.ts";
import { leaveChoice, takeChoice } from "./hand-over.ts";
import { pick } from "./screen.ts";

/** What tmux runs in its popup. It never starts the daemon, which would get tmux's bare environment. */
export async function popup([pid = "", client = "", here]: string[]): Promise<void> {
  refuseAgent("open the list of sessions");
  if (!/^\d+$/.test(pid) || !process.stdin.isTTY) throw new UsageError("--popup is for tmux. Use `codetap attach`.");
  const home = findHome();
  const chosen = await pick(localApi(home), { here });
  if (chosen === undefined) return;
  leaveChoice(Number(pid), chosen);
  const argv = ["tmux", "-S", home.tmuxSocket, "detach-client", "-t", client];
  const { code, stderr } = await runProgram({ argv, cwd: "/", env: definedEnv(process.env) });
  // It has no status if it went down with the popup, which detaching closes.
  if (!code || !stderr) return;
  takeChoice(Number(pid));
  throw new CodeTapError(
    "internal",
    `tmux could not switch (${stderr.trim()}). Leave, and run: codetap attach ${chosen}`,
  );
}
