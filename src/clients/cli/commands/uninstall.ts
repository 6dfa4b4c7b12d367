import fs from "node:fs";
import { join, sep } from "node:path";
import type { Command } from "commander";
import { listFolder } from "../../../platform/files.ts";
import { definedEnv, findHome } from "../../../platform/home.ts";
import type { Home } from "../../../platform/home.ts";
import { readServiceEnv } from "../../../platform/service/service.ts";
import { messageOf } from "../../../protocol/errors.ts";
import type { HookSetup } from "../../../protocol/machine.ts";
import { plainText } from "../../../protocol/text.ts";
import { localApi } from "../../api/local.ts";
import { agentsLeft, connect, refuseAnyAgent, stopDaemon } from "../daemon-control.ts";
import { note, report, style, wrap } from "../output.ts";
import { removeService } from "../service-setup.ts";

interface Outcome {
  removed: string[];
  /** Each with its cause and its fix. */
  left: string[];
}

export function uninstallCommand(program: Command): void {
  program
    .command("uninstall")
    .description("stop CodeTap, and remove all that it added outside CODETAP_HOME")
    .addHelpText(
      "after",
      `
Running agents go on, unless you first run \`codetap stop --all\`. What it cannot
remove, such as a task that has not landed, is named, and the exit status is 1.`,
    )
    .action(async (_options, command: Command) => {
      const home = findHome();
      await refuseAnyAgent(home, "uninstall CodeTap");
      const { removed, left } = await uninstall(home);
      const rest = `Yours to keep or delete: ${home.root}, and what \`codetap init\` and specs put in your projects. \`npm uninstall -g codetap\` removes the program.`;
      const { accountsWithConversations, countOnlyCopies } = await import("../../../daemon/standalone/leftovers.ts");
      const [onlyCopies, accounts] = [countOnlyCopies(home), accountsWithConversations(home)];
      const homes = accounts.map((account) => `  ${plainText(account.home)}`);
      const ofAccounts =
        "Your accounts' conversations and sign-ins are only in these folders, so move them out before you delete CodeTap's:";
      const kept = `Pinned or named conversations whose only copy is in ${home.root}: ${onlyCopies}. \`codetap export ID\` saves one.`;
      await report(command, { removed, left, home: home.root, onlyCopies, accounts }, () =>
        [
          removed.map((what) => `${style("green", "✓")} Removed ${plainText(what)}`).join("\n") ||
            "Nothing was removed.",
          wrap(`CodeTap is not running.${agentsLeft(home)}`),
          wrap(rest),
          ...(homes.length > 0 ? [[wrap(ofAccounts), ...homes].join("\n")] : []),
          ...(onlyCopies > 0 ? [wrap(kept)] : []),
        ].join("\n\n"),
      );
      for (const text of left) note(`codetap: ${plainText(text)}`);
      if (left.length > 0) process.exitCode = 1;
    });
}

/** A step that fails stops no other. */
async function uninstall(home: Home): Promise<Outcome> {
  const outcome: Outcome = { removed: [], left: [] };
  const env = definedEnv(process.env);
  const step = async (what: string, work: () => Promise<string[]>): Promise<void> => {
    try {
      outcome.removed.push(...(await work()));
    } catch (error) {
      outcome.left.push(`Left ${what}. ${messageOf(error)}`);
    }
  };
  // The daemon is started only if it has something to undo.
  const undo = async (folder: string, what: string, call: (adapter: string) => Promise<HookSetup[]>): Promise<void> => {
    for (const adapter of listFolder(join(home.root, folder)).filter((name) => !name.startsWith("."))) {
      await step(`${what} in the settings of ${adapter}`, async () => {
        const failure = (await call(adapter)).find(({ ok }) => !ok);
        if (failure) throw new Error(failure.message);
        return [`${what} from the settings of ${adapter}`];
      });
    }
  };

  await undo("guests", "the hooks", async (adapter) => (await connect(home)).followGuests({ follow: false, adapter }));
  await undo("mcp", "the MCP server", async (adapter) =>
    (await connect(home)).tools.register({ install: false, adapter, env }),
  );
  await step("the worktrees and branches of tasks", () => removeLandedTasks(home, outcome));
  await step("this machine's tokens on others", () => leaveMachines(home, outcome));
  await step("Tailscale's setting", () => removeServes(home, outcome));
  await step("the daemon running", () => stopDaemon(home, false).then(() => []));
  await step("the service", async () => [(await removeService(home)) ?? []].flat());
  await step("files in the agents' folders", async () =>
    (await import("../../../daemon/standalone/leftovers.ts")).removeLeftovers(home, env),
  );
  // Agents that still run have their sockets there.
  if (!home.run.startsWith(home.root + sep) && fs.existsSync(home.run) && !agentsLeft(home)) {
    await step(home.run, () => fs.promises.rm(home.run, { recursive: true }).then(() => [home.run]));
  }
  return outcome;
}

/** A task is a branch and a worktree in the user's repository. Any but a landed one may be work that is wanted. */
async function removeLandedTasks(home: Home, { left }: Outcome): Promise<string[]> {
  if (listFolder(join(home.root, "worktrees")).length === 0) return [];
  const { tasks, forks } = await connect(home);
  const removed: string[] = [];
  for (const { taskId, branch, state } of await tasks.list()) {
    const what = `the worktree and the branch ${branch}`;
    if (state === "landed" && (await tasks.remove(taskId).then(Boolean, () => false))) removed.push(what);
    else left.push(`Left ${what}, which may hold work. \`codetap task remove ${taskId}\` removes them.`);
  }
  for (const { sessionId, branch } of await forks.worktrees())
    left.push(`Left the worktree and the branch ${branch}. \`codetap worktrees remove ${sessionId}\` removes them.`);
  return removed;
}

/** A token is a shell on the machine that gave it, so none may outlive the program that holds it. */
async function leaveMachines(home: Home, { left }: Outcome): Promise<string[]> {
  if (!(await import("../../../daemon/standalone/leftovers.ts")).hasJoinedMachines(home)) return [];
  const { machines } = await connect(home);
  const joined = await machines.list();
  await Promise.all(joined.filter(({ state }) => state !== "online").map(({ id }) => machines.retry(id)));
  const removed: string[] = [];
  for (const { id } of joined) {
    const { name, deviceId, revoked } = await machines.remove(id);
    const what = `this machine's token on ${name}`;
    if (revoked) removed.push(what);
    else left.push(`Left ${what}, which could not be told. Run \`codetap devices revoke ${deviceId}\` there.`);
  }
  return removed;
}

async function removeServes(home: Home, { left }: Outcome): Promise<string[]> {
  const { loadConfig, savePublicUrl } = await import("../../../platform/config.ts");
  const { proxyOf, removeServe } = await import("../../../platform/tailscale/serve.ts");
  const { publicUrl, formerUrls = [], port } = loadConfig(home);
  const running = await localApi(home)
    .daemon()
    .catch(() => undefined);
  const env = definedEnv(process.env);
  const ports = [running?.port ?? port, port, loadConfig(home, readServiceEnv(home)).port];
  const removed: string[] = [];
  for (const url of new Set([publicUrl ?? [], formerUrls].flat())) {
    if (!(await removeServe(env, url, ports))) continue;
    removed.push(`Tailscale's setting for ${url}`);
    if (url === publicUrl) savePublicUrl(home, undefined);
  }
  const url = loadConfig(home).publicUrl;
  const proxy = url && (await proxyOf(env, url, true));
  if (proxy) {
    const fix = `If that was CodeTap, run \`tailscale serve --https=${new URL(url).port || 443} off\`.`;
    left.push(`Left Tailscale's setting for ${url}, which leads to ${proxy}. ${fix}`);
  }
  return removed;
}
