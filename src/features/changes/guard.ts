// Decides which of the programs in git's config may run. git has no switch for them, so each key is overridden.
import { delimiter, isAbsolute, relative } from "node:path";
import { isInside } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { isOfRepository } from "./git-config.ts";
import type { Setting } from "./git-config.ts";

/** What to start git with. */
export interface Guard {
  /** The options that go before git's command. */
  options: string[];
  env: Env;
  /** The keys whose programs are turned off. */
  refused: string[];
}

type Overrides = Map<string, string>;

const FILTER = /^(filter\..*)\.(clean|smudge|process)$/s;
const MERGE_DRIVER = /^merge\..*\.driver$/s;
const TEXTCONV = /^diff\..*\.textconv$/s;
/** Git LFS starts these itself. */
const OF_LFS = /^lfs\.(extension\..*\.(clean|smudge)|customtransfer\..*\.(path|args))$/is;
/** These run in a merge, a commit or a download. */
const OF_CHANGES =
  /^(merge\..*\.driver|gpg\.(.*\.)?(program|defaultkeycommand)|core\.(sshcommand|askpass|alternaterefscommand)|submodule\..*\.update)$/s;

/** The commands that `git lfs install` and `git-crypt init` write. Whoever wrote one, it is safe to run from PATH. */
const KNOWN = [
  /^(git[- ]lfs (?:filter-process(?: --skip)?|(?:clean|smudge(?: --skip)?)(?: --)? %f))$/,
  /^(?:"(?:\/[^"]*\/)?git-crypt"|(?:\/\S*\/)?git-crypt)( (?:clean|smudge)(?: --key-name=[\w-]+)?)$/,
] as const;

/** A filter starts in the work tree, where `./clean.sh` or `python -m tool` would find the agent's files. */
const ELSEWHERE = 'cd "$CODETAP_FILTER_FOLDER" || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR; ';

/**
 * For reading a work tree. An agent may have written all of it and its repository's config, so only the known commands
 * and those of the user's global config run.
 */
export function guardLook(settings: Setting[], root: string, env: Env): Guard {
  const isUsers = (setting: Setting): boolean => !isOfRepository(setting) && !reaches(setting, root, env);
  const overrides: Overrides = new Map();
  const refused: string[] = [];
  for (const { key, value } of lastOfEach(settings)) {
    const known = knownCommand(value);
    const isAllowed = settings.some((other) => other.key === key && other.value === value && isUsers(other));
    const filter = FILTER.exec(key)?.[1];
    if (filter) {
      const command = known ?? (isAllowed ? elsewhere(value) : "");
      overrides.set(key, command).set(`${filter}.required`, "false");
      if (command !== value && !command) refused.push(key);
    }
    if (OF_LFS.test(key) && !isAllowed) overrides.set(key, "");
    // git smudges what it hands to this program, so `cat` is enough to show an encrypted file as text.
    if (TEXTCONV.test(key)) overrides.set(key, "cat");
  }
  return {
    options: optionsOf(overrides),
    refused,
    // A download by Git LFS would start the ssh command and the credential helper that the repository names.
    env: { ...pathOutside(root, env), CODETAP_FILTER_FOLDER: "/", GIT_LFS_SKIP_SMUDGE: "1" },
  };
}

/** The options that turn every filter off. */
export function withoutFilters(settings: Setting[]): string[] {
  return optionsOf(new Map(settings.filter(({ key }) => FILTER.test(key)).map(({ key }) => [key, ""])));
}

/**
 * For changing a work tree. The config that the repository's work trees share counts too, and its filters start in the
 * main checkout. Any other work tree is a worker's, and so is the config of the repositories that are `nested` in it.
 */
export function guardChange(
  settings: Setting[],
  nested: Setting[],
  { root, main }: { root: string; main: string },
  env: Env,
): Guard {
  const isWorkers = root !== main;
  const users = settings.filter((one) => !isWorkers || (one.scope !== "worktree" && !reaches(one, root, env)));
  const workers = [...settings.filter((one) => !users.includes(one)), ...nested];
  const overrides: Overrides = new Map(isWorkers ? [["core.fsmonitor", ""]] : []);
  const refused: string[] = [];
  for (const { key, value } of lastOfEach(users)) {
    if (FILTER.test(key) && !knownCommand(value)) overrides.set(key, elsewhere(value));
    if (MERGE_DRIVER.test(key) && isWorkers) overrides.set(key, driverElsewhere(value));
  }
  for (const { key, value } of lastOfEach(workers)) {
    const filter = FILTER.exec(key)?.[1];
    if (overrides.has(key) || !(filter || OF_LFS.test(key) || OF_CHANGES.test(key))) continue;
    const command = users.findLast((one) => one.key === key)?.value ?? knownCommand(value);
    overrides.set(key, command ?? "");
    if (command !== undefined) continue;
    refused.push(key);
    // git must fail rather than store a file that its filter would have encrypted. In a nested repository it only looks.
    if (filter) overrides.set(`${filter}.required`, String(settings.some((one) => one.key.startsWith(`${filter}.`))));
  }
  return {
    options: optionsOf(overrides),
    refused,
    env: { ...(isWorkers && pathOutside(root, env)), CODETAP_FILTER_FOLDER: main },
  };
}

function knownCommand(command: string): string | undefined {
  const [lfs, crypt] = KNOWN.map((pattern) => pattern.exec(command)?.[1]);
  return lfs ?? (crypt && `git-crypt${crypt}`);
}

function elsewhere(command: string): string {
  return command && `${ELSEWHERE}${command}`;
}

/** git names the three sides of a merge from the work tree, so a driver that starts elsewhere needs their full paths. */
function driverElsewhere(command: string): string {
  const withFolder = (text: string, folder: string): string =>
    text.replace(/%[%OAB]/g, (name) => (name === "%%" ? name : `${folder}/${name}`));
  const moved = command.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\.|%./gs, (part) => {
    if (part.startsWith("'")) return withFolder(part, `'"$sides"'`);
    return withFolder(part, part.startsWith('"') ? "$sides" : '"$sides"');
  });
  return command && `sides=$PWD; ${elsewhere(moved)}`;
}

/** Whether the setting is written in a file of the work tree, or names such a file by its full path. */
function reaches({ paths, value }: Setting, root: string, { HOME }: Env): boolean {
  const fromHome = HOME && isInside(HOME, root) ? relative(HOME, root) : "";
  const names = [root, ...(fromHome ? ["~", "$HOME", "${HOME}"].map((home) => `${home}/${fromHome}`) : [])];
  const command = value.replace(/["'\\]/g, "");
  return paths.some((path) => isInside(root, path)) || names.some((name) => command.includes(`${name}/`));
}

function pathOutside(root: string, { PATH = "" }: Env): Env {
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder) && !isInside(root, folder));
  // An empty PATH would mean the current folder.
  return { PATH: folders.join(delimiter) || "/usr/bin:/bin" };
}

function lastOfEach(settings: Setting[]): Setting[] {
  return [...new Map(settings.map((setting) => [setting.key, setting])).values()];
}

function optionsOf(overrides: Overrides): string[] {
  const odd = [...overrides.keys()].find((key) => /[=\ufffd]/.test(key));
  if (odd) throw new CodeTapError("unsupported", `git's setting "${odd}" cannot be overridden. Rename it.`);
  return [...overrides].flatMap(([key, value]) => ["-c", `${key}=${value}`]);
}
