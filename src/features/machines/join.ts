import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { ownName } from "../../platform/network.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { JoinBody } from "../../protocol/joined-machine.ts";
import { oneLine } from "../../protocol/text.ts";
import { readFingerprint, readPairingLink } from "./address.ts";
import type { Invitation } from "./address.ts";
import { greet, read, revoke, Word } from "./calls.ts";
import { where } from "./problems.ts";
import { pairThroughSsh } from "./ssh.ts";
import type { SshSetting } from "./ssh.ts";
import type { MachineAddress, StoredMachine } from "./table.ts";
import { Way } from "./way.ts";

const Paired = z.object({ token: Word, deviceId: Word });
const Named = z.object({ name: z.string() });

/** Makes this daemon a device of another. Whatever can be refused is refused before the code is spent. */
export async function join(
  body: JoinBody,
  here: { id: string; joined: StoredMachine[]; setting: SshSetting },
): Promise<StoredMachine> {
  const { ssh } = body;
  const { url, code, fingerprint } = await readInvitation(body, here.setting);
  const isSecure = url.startsWith("https:");
  const authority = fingerprint && (await fetchAuthority({ url, ssh }, fingerprint, here.setting));
  const insecure = (body.insecure && !isSecure && ssh === undefined) || undefined;
  const way = new Way({ url, ssh, authority, insecure }, here.setting);
  try {
    const { id } = await greet(way);
    if (id === here.id) throw itself(way.address);
    const earlier = here.joined.find((machine) => machine.id === id);
    const taken = here.joined.filter((machine) => machine !== earlier).map(({ name }) => name.toLowerCase());
    if (body.name && taken.includes(body.name.toLowerCase()))
      throw new CodeTapError("conflict", `Another machine is called "${body.name}". Choose another name.`);
    const { token, deviceId } = await pair(way, code);
    if (earlier) await revoke(way, token, earlier.deviceId);
    const name = body.name ?? earlier?.name ?? freeName(await nameOf(way, token), [...taken, ownName().toLowerCase()]);
    return { ...way.address, id, name, token, deviceId, lastSeen: Date.now() };
  } finally {
    way.close();
  }
}

async function readInvitation(
  { ssh, link = "", fingerprint: given }: JoinBody,
  setting: SshSetting,
): Promise<Invitation> {
  const vouched = given === undefined ? undefined : readFingerprint(given);
  const found: Invitation = ssh !== undefined && !link ? await pairThroughSsh(setting, ssh) : readPairingLink(link);
  const fingerprint = vouched ?? (found.fingerprint && readFingerprint(found.fingerprint));
  if (!fingerprint) return { url: found.url, code: found.code };
  // The link for a new phone is plain HTTP, and the same port takes HTTPS.
  return { url: found.url.replace(/^http:/, "https:"), code: found.code, fingerprint };
}

async function pair(way: Way, code: string): Promise<z.infer<typeof Paired>> {
  const reply = await way.call("POST", "/api/auth/pair", undefined, { code, name: `CodeTap on ${ownName()}` });
  if (reply.status !== 401) return read(way, reply, Paired);
  // Not `unauthorized`, which would speak of the caller's own token.
  throw new CodeTapError(
    "conflict",
    "That pairing link was used already, has expired or is mistyped. Run `codetap pair` on the other machine for a new one.",
  );
}

/** It comes over plain HTTP, as for a phone, and counts only because the user vouches for its fingerprint. */
async function fetchAuthority(address: MachineAddress, fingerprint: string, setting: SshSetting): Promise<string> {
  const { hostname, port } = new URL(address.url);
  const way = new Way({ ...address, url: `http://${hostname}:${port || 443}`, insecure: true }, setting);
  const { status, body } = await way.call("GET", "/ca.crt").finally(() => way.close());
  const authority = status === 200 ? readCertificate(body) : undefined;
  if (authority?.fingerprint256.replaceAll(":", "") === fingerprint) return authority.toString();
  const fault = authority ? "has a certificate with another fingerprint" : "has no certificate from `codetap cert`";
  throw new CodeTapError(
    "conflict",
    `${where(address)} ${fault}. Check the address, and compare with what \`codetap cert\` prints there.`,
  );
}

function readCertificate(bytes: Buffer): X509Certificate | undefined {
  try {
    return new X509Certificate(bytes);
  } catch {
    return undefined;
  }
}

/** The code is spent by now, so a failure costs only the better name. */
async function nameOf(way: Way, token: string): Promise<string> {
  const reply = await way.call("GET", "/api/daemon", token).catch(() => undefined);
  return oneLine(Named.safeParse(parseJson(reply?.body.toString())).data?.name ?? "", 26) || "machine";
}

function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let count = 2; taken.includes(name.toLowerCase()); count++) name = `${wanted}-${count}`;
  return name;
}

function itself(address: MachineAddress): CodeTapError {
  return new CodeTapError(
    "conflict",
    `${where(address)} is this machine itself, or one with a copy of its CODETAP_HOME. For another machine that listens only on loopback, use \`codetap machines add --ssh DESTINATION\`.`,
  );
}
