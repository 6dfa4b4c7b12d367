// Which of this user's processes take TCP connections on loopback.
import fs from "node:fs";
import { listFolder, readText } from "./files.ts";
import { isAlive } from "./processes.ts";
import { runProgram } from "./programs.ts";

export interface Listener {
  pid: number;
  port: number;
  /** The loopback address on which it answers, or `EITHER`. */
  host: string;
}

/** For a server that listens on every IPv6 address, which usually takes IPv4 too. */
export const EITHER = "localhost";
const LISTENING = "0A";

/** The process of each socket, by inode. Finding one means reading every process's descriptors, so it is remembered. */
let holders = new Map<string, number | undefined>();

export function listListeners(): Promise<Listener[]> {
  return process.platform === "linux" ? fromProc() : fromLsof();
}

async function fromProc(): Promise<Listener[]> {
  const sockets = ["tcp", "tcp6"].flatMap((name) => parseProcTable(readText(`/proc/net/${name}`) ?? ""));
  const own = sockets.filter(({ uid }) => uid === process.getuid?.());
  const isKnown = ({ inode }: { inode: string }): boolean => {
    const pid = holders.get(inode);
    return pid === undefined ? holders.has(inode) : isAlive(pid);
  };
  const found = own.every(isKnown) ? holders : await findHolders();
  holders = new Map(own.map(({ inode }) => [inode, found.get(inode)]));
  return own.flatMap(({ inode, port, host }) => {
    const pid = found.get(inode);
    return pid === undefined ? [] : { pid, port, host };
  });
}

export function parseProcTable(text: string): { host: string; port: number; uid: number; inode: string }[] {
  return text.split("\n").flatMap((line) => {
    const [, local = "", , state, , , , uid, , inode = ""] = line.trim().split(/\s+/);
    const [address = "", port = ""] = local.split(":");
    const host = state === LISTENING && loopbackOf(address);
    return host ? { host, port: Number.parseInt(port, 16), uid: Number(uid), inode } : [];
  });
}

/** The kernel prints each four bytes of an address backwards. */
function loopbackOf(hex: string): string | undefined {
  if (hex === `${"0".repeat(24)}01000000`) return "::1";
  if (hex === "0".repeat(32)) return EITHER;
  // Java listens on IPv4 addresses in their IPv6 form.
  const four = hex.replace(/^0{16}FFFF0000/, "");
  if (four.length !== 8) return undefined;
  const address = Buffer.from(four, "hex").toReversed().join(".");
  return address === "0.0.0.0" ? "127.0.0.1" : address.startsWith("127.") ? address : undefined;
}

async function findHolders(): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (const pid of listFolder("/proc").filter((name) => /^\d+$/.test(name))) {
    const links = await Promise.all(
      listFolder(`/proc/${pid}/fd`).map((name) => fs.promises.readlink(`/proc/${pid}/fd/${name}`).catch(() => "")),
    );
    for (const link of links) {
      const inode = /^socket:\[(\d+)\]$/.exec(link)?.[1];
      if (inode && !found.has(inode)) found.set(inode, Number(pid));
    }
  }
  return found;
}

async function fromLsof(): Promise<Listener[]> {
  const argv = ["/usr/sbin/lsof", "-a", "-nP", "-iTCP", "-sTCP:LISTEN", "-u", String(process.getuid?.()), "-Fptn"];
  return parseLsof((await runProgram({ argv, cwd: "/", env: {} })).stdout);
}

/** Each line is a letter and a value: `p` begins a process, `t` is a socket's family, and `n` its address. */
export function parseLsof(text: string): Listener[] {
  const found: Listener[] = [];
  let [pid, isSix] = [0, false];
  for (const line of text.split("\n")) {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    if (line.startsWith("t")) isSix = line === "tIPv6";
    const [, address, port] = /^n(\*|127\.[\d.]+|\[::1\]):(\d+)$/.exec(line) ?? [];
    if (!address) continue;
    const host = address === "*" ? (isSix ? EITHER : "127.0.0.1") : address.replace(/[[\]]/g, "");
    found.push({ pid, port: Number(port), host });
  }
  return found;
}
