import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { poll } from "../../platform/async.ts";
import { listFolder, parseJson } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { EVERYWHERE, httpOrigin, isEnclosed, isLoopback } from "../../platform/network.ts";
import { findExecutable, runProgram, signalProcess } from "../../platform/programs.ts";
import { randomHex } from "../../platform/secrets.ts";
import { Reaper } from "../../platform/tmux/reaper.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Invitation } from "./address.ts";

export interface SshSetting {
  /** The private folder of the sockets. */
  folder: string;
  env(): Promise<Env>;
}

/** Nobody is there to answer a prompt, and what the user's config does at a login is not ours to do. */
const OPTIONS = [
  "BatchMode=yes",
  "ConnectTimeout=10",
  "ServerAliveInterval=5",
  "ServerAliveCountMax=2",
  "ClearAllForwardings=yes",
  "ForwardAgent=no",
  "ForwardX11=no",
  "PermitLocalCommand=no",
  "RemoteCommand=none",
  "RequestTTY=no",
  "ControlPersist=no",
].flatMap((option) => ["-o", option]);
const PREFIX = "ssh-";
const START_MS = 30_000;
/** A machine may be away for weeks, and asking the login shell at each try would cost more than the try. */
const ENV_MS = 10 * 60_000;
/** sshd's PATH lacks what a version manager adds in a login shell. */
const PAIR = `codetap --json || exec "$SHELL" -l -i -c 'codetap --json'`;
const Started = z.object({
  host: z.string().regex(/^[\w.:-]+$/),
  port: z.int().min(1).max(65_535),
  publicUrl: z.string().optional(),
  pairing: z.object({
    code: z.string().max(100),
    url: z.url(),
    trust: z.object({ fingerprint: z.string() }).optional(),
  }),
});

const reaper = new Reaper();

/** Starts CodeTap at the destination, and asks it for a pairing code. */
export async function pairThroughSsh(setting: SshSetting, destination: string): Promise<Invitation> {
  const env = await setting.env();
  const argv = [findSsh(env), ...OPTIONS, "-o", "ControlPath=none", "--", destination, PAIR];
  const { code, stdout, stderr } = await runProgram(
    { argv, cwd: setting.folder, env },
    { timeoutMs: 2 * START_MS, maxOutput: 2 ** 20 },
  );
  // A shell's profile may print lines of its own.
  const started = Started.safeParse(parseJson(/^\{$[^]*?^\}$/m.exec(stdout)?.[0])).data;
  if (started) {
    const host = EVERYWHERE.includes(started.host) ? "127.0.0.1" : started.host;
    const { code: pairingCode, url, trust } = started.pairing;
    // One that listens only on the local network takes only HTTPS, also from its own machine.
    if (!isLoopback(host) && !isEnclosed(host) && !started.publicUrl)
      return { url: new URL(url).origin, code: pairingCode, fingerprint: trust?.fingerprint };
    return { url: httpOrigin(host, started.port), code: pairingCode };
  }
  if (code === 255 || code === null) throw sshFailed(destination, stderr);
  throw new CodeTapError(
    "unavailable",
    `\`codetap\` did not run on ${destination} (${lastWords(stderr)}). Install it there, or run \`codetap pair\` there and give its link too.`,
  );
}

/** Removes the sockets that a killed daemon left. */
export function sweepTunnels({ folder }: SshSetting): void {
  for (const name of listFolder(folder)) if (name.startsWith(PREFIX)) fs.rmSync(join(folder, name), { force: true });
}

/** One `ssh`, which leads a Unix socket here to a port there. Unlike a local port, that is closed to other users. */
export class Tunnel {
  readonly #setting: SshSetting;
  readonly #destination: string;
  readonly #target: string;
  #socket: Promise<string> | undefined;
  #end: (() => void) | undefined;
  #env: { at: number; value: Env } | undefined;
  #closed = false;
  #said = "";

  /** `target` is `HOST:PORT`. */
  constructor(setting: SshSetting, destination: string, target: string) {
    this.#setting = setting;
    this.#destination = destination;
    this.#target = target;
  }

  get isUp(): boolean {
    return this.#end !== undefined;
  }

  /** The socket's path. It starts ssh if none runs. */
  open(): Promise<string> {
    this.#said = "";
    // ssh cannot make a deleted socket again, so the next try gets a new ssh.
    this.#socket?.then((path) => fs.existsSync(path) || this.#end?.()).catch(() => undefined);
    return (this.#socket ??= this.#start().catch((error: unknown) => {
      this.#end?.();
      this.#socket = undefined;
      throw error;
    }));
  }

  /** Why the far end turned the last connection away, if it did. The socket itself only closes. */
  refusal(): CodeTapError | undefined {
    const destination = this.#destination;
    if (!this.#said.includes("open failed")) return undefined;
    const message = this.#said.includes("prohibited")
      ? `The sshd of ${destination} forwards no ports. Set AllowTcpForwarding there to local or yes.`
      : `Nothing listens at ${this.#target} on ${destination}. Start \`codetap\` there.`;
    return new CodeTapError("offline", message);
  }

  close(): void {
    this.#closed = true;
    this.#end?.();
  }

  async #start(): Promise<string> {
    if (!this.#env || Date.now() - this.#env.at > ENV_MS)
      this.#env = { at: Date.now(), value: await this.#setting.env() };
    const env = this.#env.value;
    if (this.#closed) throw new Error("The tunnel is closed");
    const { folder } = this.#setting;
    const ssh = findSsh(env);
    // Relative, since ssh would split a path at a colon and expand % and $ in it.
    const name = `./${PREFIX}${randomHex(4)}`;
    const [control, socket] = [`${name}.control`, `${name}.sock`];
    const master = ["-N", "-o", "ControlMaster=yes", "-S", control, "--", this.#destination];
    const child = spawn(ssh, [...OPTIONS, ...master], {
      cwd: folder,
      env,
      stdio: ["ignore", "ignore", "pipe"],
      detached: true,
    });
    const unwatch = child.pid === undefined ? undefined : reaper.watch(child.pid);
    let [said, isOver] = ["", false];
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      said = (said + text).slice(-2000);
      this.#said = (this.#said + text).slice(-2000);
    });
    const end = (): void => {
      if (this.#end !== end) return;
      this.#end = undefined;
      // End its whole process group, which includes any ProxyCommand.
      if (child.pid !== undefined) signalProcess(-child.pid, "SIGKILL");
      unwatch?.();
      for (const path of [control, socket]) fs.rmSync(join(folder, path), { force: true });
    };
    this.#end = end;
    child.on("error", (error) => (said = error.message)).on("exit", end);
    child.on("close", () => (isOver = true));

    await poll(() => isOver || fs.existsSync(join(folder, control)), START_MS, 50);
    // The forwarding is added in a second step, since ClearAllForwardings would clear it too.
    const argv = [ssh, "-F", "/dev/null", "-S", control, "-O", "forward", "-L", `${socket}:${this.#target}`, "there"];
    const added = isOver ? undefined : await runProgram({ argv, cwd: folder, env });
    if (added?.code !== 0 || this.#end !== end) throw sshFailed(this.#destination, said);
    child.on("exit", () => (this.#socket = undefined));
    return join(folder, socket);
  }
}

function findSsh(env: Env): string {
  const ssh = findExecutable("ssh", env.PATH);
  if (ssh) return ssh;
  throw new CodeTapError("unavailable", "ssh was not found. Install OpenSSH's client.");
}

function sshFailed(destination: string, said: string): CodeTapError {
  const failed = `ssh to ${destination} failed (${lastWords(said)}).`;
  if (said.includes("Host key verification"))
    return new CodeTapError("not_signed_in", `${failed} Run \`ssh ${destination}\` once, to check its host key.`);
  if (/Permission denied|authentication failures/.test(said)) {
    return new CodeTapError(
      "not_signed_in",
      `${failed} CodeTap cannot type a password or a passphrase: use a key. If it is in an agent that the daemon does not know, set IdentityAgent in ~/.ssh/config.`,
    );
  }
  return new CodeTapError("offline", `${failed} Check that \`ssh ${destination}\` works without asking anything.`);
}

function lastWords(said: string): string {
  return oneLine(said.trim().split("\n").at(-1) ?? "", 160).replace(/^ssh: |\.$/g, "") || "no answer";
}
