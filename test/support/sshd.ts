import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findExecutable, shellQuote } from "../../src/platform/programs.ts";
import { freePort } from "./ports.ts";
import { Relay } from "./relay.ts";
import { waitFor, type World } from "./world.ts";

/** The names in the front's ssh config. All lead to the same sshd. */
export const SSH = { good: "build", wrongKey: "wrong-key", unknownHost: "unknown-host", noForwarding: "no-forwarding" };

/**
 * A real sshd on loopback that logs into `far`, and a relay before it, for the running test. ssh finds the home in the
 * passwd file and not in HOME, so `front` gets an `ssh` that names a config of its own, which names every other file.
 */
export async function sshBetween(front: World, far: World): Promise<Relay> {
  const port = await freePort();
  const [server, client] = [join(far.home, `sshd-${port}`), join(front.home, `ssh-${port}`)];
  const [hostKey, userKey = "", limitedKey = ""] = await Promise.all([
    makeKey(far, server, "host"),
    ...["user", "limited", "stranger"].map((name) => makeKey(front, client, name)),
  ]);
  far.sandbox.writeFile(join(server, "authorized"), `${userKey}no-port-forwarding ${limitedKey}`);
  const environment = Object.entries(far.env).map(([name, value]) => JSON.stringify(`${name}=${value}`));
  far.sandbox.writeFile(
    join(server, "config"),
    [
      ...[`ListenAddress 127.0.0.1:${port}`, `HostKey ${server}/host`, `AuthorizedKeysFile ${server}/authorized`],
      ...["PidFile none", "StrictModes no", "UsePAM no", "PermitUserRC no", "PermitTTY no", "X11Forwarding no"],
      ...["AuthenticationMethods publickey", `PermitOpen ${new URL(far.url).host}`, `SetEnv ${environment.join(" ")}`],
    ].join("\n"),
  );
  // A machine that runs no sshd of its own lacks the empty folder that one run by root confines itself to.
  if (process.platform === "linux" && process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  const sshd = far.sandbox.spawn(
    [find("sshd"), "-D", "-e", "-f", join(server, "config")],
    ["ignore", "ignore", "pipe"],
  );
  let said = "";
  sshd.stderr?.setEncoding("utf8").on("data", (text: string) => (said += text));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(`--- sshd\n${said}`);
    if (sshd.kill()) await once(sshd, "exit");
  });
  await waitFor("sshd to listen", () => said.includes("Server listening") || sshd.exitCode !== null);
  if (sshd.exitCode !== null) throw new Error(`sshd ended\n${said}`);

  const relay = await Relay.to(`http://127.0.0.1:${port}`);
  front.sandbox.writeFile(join(client, "known_hosts"), `far ${hostKey}`);
  front.sandbox.writeFile(
    join(client, "config"),
    [
      ...[`Host ${SSH.good} ${SSH.unknownHost}`, `IdentityFile ${client}/user`],
      ...[`Host ${SSH.wrongKey}`, `IdentityFile ${client}/stranger`],
      ...[`Host ${SSH.noForwarding}`, `IdentityFile ${client}/limited`],
      ...[`Host ${SSH.unknownHost}`, "HostKeyAlias other"],
      ...["Host *", "HostName 127.0.0.1", `Port ${new URL(relay.url).port}`, `User ${userInfo().username}`],
      ...["HostKeyAlias far", `UserKnownHostsFile ${client}/known_hosts`, "GlobalKnownHostsFile /dev/null"],
      ...["IdentitiesOnly yes", "IdentityAgent none", "UpdateHostKeys no"],
      // As people have them. The forward's port is taken, so taking it over would end ssh.
      ...["ControlMaster auto", `ControlPath ${client}/shared`, "ControlPersist 600", "ExitOnForwardFailure yes"],
      `LocalForward ${new URL(front.url).host} ${new URL(far.url).host}`,
    ].join("\n"),
  );
  const wrapper = `#!/bin/sh\nexec ${[find("ssh"), "-F", join(client, "config")].map(shellQuote).join(" ")} "$@"\n`;
  front.sandbox.writeFile(join(front.env.PATH!, "ssh"), wrapper, 0o755);
  const codetap = `#!/bin/sh\nexec ${far.codetap.map(shellQuote).join(" ")} "$@"\n`;
  far.sandbox.writeFile(join(far.env.PATH!, "codetap"), codetap, 0o755);
  return relay;
}

/** Gives the public key. */
async function makeKey({ sandbox }: World, folder: string, name: string): Promise<string> {
  const path = join(folder, name);
  sandbox.makeFolder(folder);
  await sandbox.output([find("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path]);
  return readFileSync(`${path}.pub`, "utf8");
}

function find(name: string): string {
  const path = findExecutable(name, `${process.env.PATH}:/usr/sbin`);
  if (!path) throw new Error(`${name} is not installed. \`npm test\` installs it.`);
  return path;
}
