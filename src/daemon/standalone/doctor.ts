import fs from "node:fs";
import { createServer } from "node:net";
import { Accounts } from "../../core/accounts/accounts.ts";
import { checkAccount } from "../../core/accounts/sign-in.ts";
import { checkAgent, checkProfile } from "../../core/agents/agent-checks.ts";
import type { Agents } from "../../core/agents/agents.ts";
import { daysLeft, readCertificate } from "../../platform/certificates/certificate.ts";
import { defaultConfig, loadConfig, LOOPBACK } from "../../platform/config.ts";
import type { Config } from "../../platform/config-file.ts";
import { makePrivateFolder } from "../../platform/files.ts";
import type { Env, Home } from "../../platform/home.ts";
import { takeLock } from "../../platform/sqlite/lock.ts";
import { keptAside } from "../../platform/sqlite/rescue.ts";
import { Tmux } from "../../platform/tmux/tmux.ts";
import { describeSignIn, withAccount } from "../../protocol/account-text.ts";
import type { Account } from "../../protocol/account.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Check, DaemonInfo } from "../../protocol/machine.ts";
import { findAgents, findCurl } from "../assemble.ts";
import { explainListenError } from "../server/listen.ts";

const LOW_DISK_MB = 200;

/** Needs no daemon, since it is what people run when that does not start. `daemon` is the one that answered, if any. */
export async function diagnose(home: Home, callerEnv: Env, daemon: DaemonInfo | undefined): Promise<Check[]> {
  let config = defaultConfig();
  const configCheck = await attempt("config", () => {
    const loaded = loadConfig(home, callerEnv);
    findAgents(home, loaded, callerEnv);
    config = loaded;
    return home.config;
  });
  const { agents, environments } = findAgents(home, config, callerEnv);
  const env = await environments.recent();
  const socket = await attempt("socket", () => checkSocket(home, daemon));
  const [tmux, curl, port, ...found] = await Promise.all([
    attempt("tmux", async () => (await Tmux.find(home, env)).description),
    attempt("curl", () => findCurl(env)),
    attempt("port", () => checkPort(home, config, daemon)),
    ...agents.offered(env).map((adapter) => checkAgent(agents, adapter, env)),
    checkAccounts(home, agents, env),
  ]);
  const noAgent = !(await agents.list(env)).some(({ available }) => available);
  const agentChecks = found.flat().map((check): Check => (noAgent ? { ...check, status: "fault" } : check));
  return [
    configCheck,
    ...checkProfile(environments),
    tmux,
    curl,
    socket,
    port,
    ...checkStorage(home, daemon),
    ...checkCertificate(home),
    ...agentChecks,
  ];
}

async function attempt(name: string, check: () => Promise<string> | string): Promise<Check> {
  try {
    return { name, status: "ok", detail: await check() };
  } catch (error) {
    return { name, status: "fault", detail: messageOf(error) };
  }
}

function checkAccounts(home: Home, agents: Agents, env: Env): Promise<Check[]> {
  const accounts = new Accounts(home, agents);
  const check = async (account: Account): Promise<Check> => {
    const { signedIn = "unknown", fix } = await checkAccount({ agents, accounts }, account, env);
    const agent = agents.adapters.find(({ id }) => id === account.adapter)?.displayName ?? account.adapter;
    const name = `${withAccount(agent, account.name)} sign-in`;
    if (signedIn === true) return { name, status: "ok", detail: "has a credential" };
    return { name, status: signedIn ? "warning" : "fault", detail: `${describeSignIn(signedIn)}. ${fix}` };
  };
  return Promise.resolve()
    .then(() => Promise.all(accounts.list().map(check)))
    .catch((error: unknown) => [{ name: "accounts", status: "fault", detail: messageOf(error) }]);
}

function checkSocket(home: Home, daemon: DaemonInfo | undefined): string {
  makePrivateFolder(home.run);
  if (daemon) return `${home.socket} answers (process ${daemon.pid})`;
  const lock = takeLock(home.lock);
  lock?.release();
  if (lock) return `CodeTap is not running; any command starts it${lock.warning ? `. ${lock.warning}` : ""}`;
  throw new Error(`CodeTap is running but does not answer on ${home.socket}. End its process, and run \`codetap\`.`);
}

async function checkPort(
  home: Home,
  { host = LOOPBACK, port }: Config,
  daemon: DaemonInfo | undefined,
): Promise<string> {
  if (daemon) return `CodeTap listens at ${daemon.url}`;
  const probe = createServer();
  await new Promise<void>((resolve, reject) => {
    probe.once("error", (error) => reject(explainListenError(error, home, host, port))).listen({ host, port }, resolve);
  });
  probe.close();
  return `${host}:${port} is free`;
}

/** Gives only warnings. */
function checkStorage({ root, database }: Home, daemon: DaemonInfo | undefined): Check[] {
  const { bavail = Infinity, bsize = 1 } = fs.existsSync(root) ? fs.statfsSync(root) : {};
  const freeMb = Math.floor((bavail * bsize) / 1e6);
  const warnings = [
    ...(daemon?.warning ? [daemon.warning] : []),
    ...(freeMb < LOW_DISK_MB ? [`The disk of ${root} has ${freeMb} MB left. Free some space.`] : []),
    ...keptAside(database).map((path) => `A damaged database was kept as ${path}. Delete it if nothing is missing.`),
  ];
  return warnings.map((detail) => ({ name: "storage", status: "warning", detail }));
}

/** Gives no check if the home has no certificate. */
function checkCertificate(home: Home): Check[] {
  const check = (status: Check["status"], detail: string): Check[] => [{ name: "certificate", status, detail }];
  try {
    const certificate = readCertificate(home);
    if (!certificate) return [];
    const days = daysLeft(certificate);
    const fix = certificate.authority ? "Run `codetap cert`." : "Replace it, and run `codetap`.";
    if (days < 0) return check("fault", `${home.certificate} has expired. ${fix}`);
    const lasts = `${home.certificate} is good for ${days} more days`;
    return days < 14 ? check("warning", `${lasts}. ${fix}`) : check("ok", lasts);
  } catch (error) {
    return check("fault", messageOf(error));
  }
}
