// The daemon is started from some shell in some project, and then serves all projects. This is what it may hand on.
import { delimiter, dirname, isAbsolute } from "node:path";
import type { Adapter } from "../../agents/adapter.ts";
import { withoutAccount } from "../../agents/shared/account.ts";
import { withoutDirenv } from "../../platform/direnv.ts";
import { isInside } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";

/** These describe the user and the machine, and so are the same in every project. */
const OF_THE_USER = [
  /^(HOME|USER|LOGNAME|SHELL|ZDOTDIR|PATH|LANG|LANGUAGE|LC_\w+|TZ|TERMINFO(_DIRS)?|TMPDIR|TMUX_TMPDIR|XDG_\w+|IS_SANDBOX)$/,
  /^(SSH_AUTH_SOCK|GNUPGHOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|DIRENV_CONFIG)$/,
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|WSL_\w+|WSLENV|__CF_USER_TEXT_ENCODING)$/,
];
export const NETWORK_VARIABLES =
  /^((https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/i;
const SYSTEM_FOLDER = /^(\/usr(\/local)?)?\/s?bin$/;

/** What agents need of a shell's environment, wherever they work. */
export async function passedOn(shell: Env, adapters: readonly Adapter[]): Promise<Env> {
  const env = outsideItsProject(shell);
  const ofAgents = adapters.flatMap(({ variables }) => variables ?? []);
  const settings = await Promise.all(ofAgents.map(async (variables) => variables.settings(env)));
  const wanted = [...OF_THE_USER, NETWORK_VARIABLES, ...settings];
  const isWanted = (name: string): boolean =>
    wanted.some((pattern) => pattern.test(name)) || ofAgents.some(({ home }) => home.includes(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isWanted(name)));
}

/** Takes back what an account, direnv, a Python environment or an npm script has added to a shell. */
export function outsideItsProject(shell: Env): Env {
  const env = withoutDirenv(withoutAccount(shell));
  const { VIRTUAL_ENV: python, npm_config_local_prefix: npmPackage, PATH } = env;
  const isProjects = (folder: string): boolean =>
    !isAbsolute(folder) ||
    dirname(folder) === python ||
    (folder.endsWith("/node_modules/.bin") &&
      npmPackage !== undefined &&
      isInside(dirname(dirname(folder)), npmPackage));
  return PATH ? { ...env, PATH: mergePaths(...foldersOf(PATH).filter((folder) => !isProjects(folder))) } : env;
}

/** The profile's PATH in its own order. Folders that only the other shell has come before the system's. */
export function profilePath(profile: string | undefined, shell: string | undefined): string {
  const folders = foldersOf(profile);
  const system = folders.findIndex((folder) => SYSTEM_FOLDER.test(folder));
  const others = foldersOf(shell).filter((folder) => !folders.includes(folder));
  return mergePaths(...folders.toSpliced(system < 0 ? folders.length : system, 0, ...others));
}

export function mergePaths(...paths: (string | undefined)[]): string {
  return [...new Set(paths.flatMap(foldersOf))].join(delimiter);
}

function foldersOf(path: string | undefined): string[] {
  return path?.split(delimiter).filter(Boolean) ?? [];
}
