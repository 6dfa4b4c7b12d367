import { homedir, userInfo } from "node:os";
import { join, resolve } from "node:path";

export type Env = Record<string, string>;

/** Where everything of one CodeTap installation lives. */
export interface Home {
  root: string;
  config: string;
  database: string;
  /** The same rows again, in case the database is damaged. */
  spare: string;
  /** Can be made anew from the agents' files. */
  index: string;
  lock: string;
  /** The id of the daemon's process, while it listens. */
  pid: string;
  log: string;
  ownerToken: string;
  /** With both there, the daemon serves HTTPS. */
  certificate: string;
  certificateKey: string;
  /** What phones trust, if CodeTap made the certificate, and what renews the certificate under it. */
  authority: string;
  issuer: string;
  /** One folder per live agent. */
  launches: string;
  /** One folder per session that was sent a picture or PDF. */
  uploads: string;
  /** The conversations of agents that keep none of their own. */
  journal: string;
  /** What the tries of a run with a schema have given, until that run ends. */
  tries: string;
  /** The named accounts, and the home folder of each. */
  accounts: string;
  /** The private folder of the sockets. */
  run: string;
  socket: string;
  tmuxSocket: string;
}

/** A socket's path is limited to about 100 bytes, and the longest name in the folder takes 25. */
const LONGEST_RUN_FOLDER = 75;

export function findHome(env: Partial<Env> = process.env): Home {
  const root = resolve(expandTilde(env.CODETAP_HOME || "~/.codetap"));
  const run = runFolder(root);
  return {
    root,
    config: join(root, "config.json"),
    database: join(root, "codetap.db"),
    spare: join(root, "spare.db"),
    index: join(root, "index.db"),
    lock: join(root, "daemon.lock"),
    pid: join(root, "daemon.pid"),
    log: join(root, "daemon.log"),
    ownerToken: join(root, "owner.token"),
    certificate: join(root, "cert.pem"),
    certificateKey: join(root, "key.pem"),
    authority: join(root, "codetap-ca.pem"),
    issuer: join(root, "issuer.json"),
    launches: join(root, "launches"),
    uploads: join(root, "uploads"),
    journal: join(root, "journal"),
    tries: join(root, "tries"),
    accounts: join(root, "accounts"),
    run,
    socket: join(run, "daemon.sock"),
    tmuxSocket: join(run, "tmux.sock"),
  };
}

/** Every process of a session inherits it, so that one whose parent has gone is still known as that session's. */
export const SESSION_VARIABLE = "CODETAP_SESSION_ID";

export const UPLOADS_KEPT_MS = 30 * 24 * 3600_000;

export function uploadsFolder(home: Home, sessionId: string): string {
  return join(home.uploads, digestOf(sessionId).slice(0, 12));
}

export function expandTilde(path: string): string {
  return path === "~" || path.startsWith("~/") ? join(homedir(), path.slice(1)) : path;
}

export function definedEnv(env: Partial<Env>): Env {
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** In the environment of a launch, this says that its caller has no terminal and so has read no profile. */
export const JOB_VARIABLE = "CODETAP_JOB";

/** This process's environment, for an agent that it asks the daemon to launch. */
export function launchEnv(): Env {
  return definedEnv({ ...process.env, [JOB_VARIABLE]: process.env.TERM === undefined ? "1" : undefined });
}

/** The variables that have a value. */
export function namesSet(env: Partial<Env>): string[] {
  return Object.keys(env).filter((name) => env[name]);
}

function runFolder(root: string): string {
  const inside = join(root, "run");
  if (Buffer.byteLength(inside) <= LONGEST_RUN_FOLDER) return inside;
  // Not os.tmpdir(): the daemon and its clients must agree on it whatever their environments are.
  const hash = digestOf(root).slice(0, 12);
  return `/tmp/codetap-${process.getuid?.() ?? userInfo().username}-${hash}`;
}

/**
 * The same as `sha256`, but loads `node:crypto` only when called. Every command imports this file, and few need a
 * hash.
 */
export function digestOf(text: string): string {
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest("hex");
}
