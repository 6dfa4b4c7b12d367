import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { definedEnv, type Env, findHome } from "../../../platform/home.ts";
import { describeSignIn } from "../../../protocol/account-text.ts";
import type { Account } from "../../../protocol/account.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { askSecret } from "../ask-secret.ts";
import { hasTerminal } from "../attach.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { collect } from "../option-values.ts";
import { agentLabels, note, report, style, table, UsageError, wantsJson, wrap } from "../output.ts";

const WHICH_HELP = "the account's agent; needed only if several agents have an account of that name";
const NONE = "Each agent has only its default account. Add one with `codetap accounts add NAME --adapter AGENT`.";

export function accountCommands(program: Command): void {
  const accounts = program
    .command("accounts")
    .description("give an agent more than one sign-in")
    .addHelpText(
      "after",
      `
Without --account, a new session takes the first of these that there is:
  1. for a review, or a session that an agent starts in its own project: the
     account of the session that it comes from, if the agent is the same
  2. the project's account, from the config
  3. the account whose home folder your shell's variables name
  4. the agent's usual sign-in, which is called \`default\``,
    );

  accounts
    .command("list", { isDefault: true })
    .description("list the accounts, and whether each is signed in; `list` may be left out")
    .action(async (_options, command: Command) => {
      const api = await connect();
      const all = await api.accounts.list({ check: true, cwd: currentFolder() });
      await report(command, all, async () => renderAccounts(all, await agentLabels(api)) || NONE);
    });

  accounts
    .command("add")
    .description("make an account, and open the agent's own sign-in")
    .argument("<name>", "a name for the account, such as work")
    .option("--adapter <id>", "the account's agent (see `codetap agents`)")
    .option(
      "--env <variable>",
      "use this variable in place of a sign-in; its value is asked for, or in a script read from the environment; can be repeated",
      collect,
    )
    .action(async (name: string, options: { env?: string[] }, command: Command) => {
      const adapter = adapterOf(command);
      if (!adapter) throw new UsageError("Say whose account it is, with --adapter. `codetap agents` lists the agents.");
      const env = await readVariables(options.env ?? [], isAttended(command));
      const api = await connect();
      const account = await api.accounts.add({ name, adapter, env });
      if (!wantsJson(command)) note(`Added "${name}", with its home in ${plainText(account.home)}.`);
      if (isAttended(command) && !options.env && account.signedIn !== true) return logIn(api, command, account);
      await report(command, account, () => nextStep(account));
    });

  accounts
    .command("login")
    .description("open the agent's own sign-in for an account")
    .argument("<name>")
    .option("--adapter <id>", WHICH_HELP)
    .action(async (name: string, _options, command: Command) => {
      const api = await connect();
      const account = await findAccount(api, name, adapterOf(command), wantsJson(command));
      if (wantsJson(command)) return report(command, account, () => "");
      if (!hasTerminal()) throw new UsageError("Signing in needs a terminal. Run this command in one.");
      await logIn(api, command, account);
    });

  accounts
    .command("remove")
    .description("remove an account and its variables; its conversations stay")
    .argument("<name>")
    .option("--adapter <id>", WHICH_HELP)
    .action(async (name: string, _options, command: Command) => {
      const removed = await (await connect()).accounts.remove(name, adapterOf(command));
      const kept = `Its conversations, and any sign-in that the agent has stored, stay in ${plainText(removed.home)}.`;
      const later = "Its running sessions go on. To resume the others, add it again.";
      await report(command, removed, () => wrap(`Removed "${name}". ${kept} ${later}`));
    });
}

function adapterOf(command: Command): string | undefined {
  return command.optsWithGlobals<{ adapter?: string }>().adapter;
}

function isAttended(command: Command): boolean {
  return hasTerminal() && !wantsJson(command);
}

async function readVariables(names: string[], mayAsk: boolean): Promise<Env> {
  if (!names.every((name) => /^[A-Za-z_]\w*$/.test(name)))
    throw new UsageError(
      "--env takes only a variable's name: other users can read a command line, and your shell saves it.",
    );
  const env: Env = {};
  for (const name of new Set(names)) {
    const set = process.env[name];
    const value =
      (mayAsk && (await askSecret(`${name} (not shown${set ? "; Enter takes this shell's" : ""}): `))) || set;
    if (!value) throw new UsageError(`${name} has no value. Set it for this command, or type it at a terminal.`);
    env[name] = value;
  }
  // This command may start the daemon, which would give them to the default account's sessions.
  for (const name of names) if (!/^(HOME|PATH|CODETAP_\w+)$/.test(name)) delete process.env[name];
  return env;
}

async function findAccount(api: Api, name: string, adapter: string | undefined, check: boolean): Promise<Account> {
  const all = await api.accounts.list({ check });
  const [found, ...others] = all.filter((one) => one.name === name && one.adapter === (adapter ?? one.adapter));
  if (!found)
    throw new UsageError(
      `There is no account "${name}"${adapter ? ` of ${adapter}` : ""}. \`codetap accounts\` lists them.`,
    );
  if (others.length > 0) throw new UsageError(`Several agents have an account "${name}". Say which, with --adapter.`);
  return found;
}

async function logIn(api: Api, command: Command, account: Account): Promise<void> {
  const { findLogin } = await import("../../../daemon/standalone/login.ts");
  const { argv, env, hint } = await findLogin(findHome(), account, definedEnv(process.env));
  const [file = "", ...args] = argv;
  if (hint) note(hint);
  // No project's settings or `.env` may have a say in the sign-in.
  const cwd = fs.mkdtempSync(join(tmpdir(), "codetap-login-"));
  // Ctrl+C ends the agent's sign-in, after which there is still something to say.
  const ignore = (): void => undefined;
  process.on("SIGINT", ignore);
  spawnSync(file, args, { cwd, env, stdio: "inherit" });
  process.off("SIGINT", ignore);
  fs.rmSync(cwd, { recursive: true, force: true });
  const now = await findAccount(api, account.name, account.adapter, true);
  if (now.signedIn === false) throw new CodeTapError("not_signed_in", nextStep(now));
  await report(command, now, () => nextStep(now));
}

function nextStep({ name, adapter, signedIn = "unknown", fix = "" }: Account): string {
  const use = `To use it: \`codetap new --adapter ${adapter} --account ${name}\``;
  return wrap(`${describeSignIn(signedIn)}. ${signedIn === true ? use : plainText(fix)}`);
}

function renderAccounts(accounts: Account[], label: (adapter: string) => string): string {
  const rows = accounts.map(({ name, adapter, signedIn = "unknown", variables, home, isProjectDefault }) => [
    name + (isProjectDefault ? style("dim", " (this project's)") : ""),
    label(adapter),
    style(signedIn === true ? "green" : signedIn ? "yellow" : "red", describeSignIn(signedIn).toLowerCase()),
    style("dim", plainText(variables.join(", ") || home)),
  ]);
  const fixes = accounts.flatMap(({ name, fix }) => (fix ? `\n${wrap(plainText(`${name}: ${fix}`))}` : []));
  return [table(rows), ...fixes].join("\n");
}
