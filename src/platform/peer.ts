// Whose program is at the other end of a TCP connection on 127.0.0.1.
import fs from "node:fs";
import type { Socket } from "node:net";
import { runProgram } from "./programs.ts";

type Ports = Pick<Socket, "localPort" | "remotePort">;

/** False where the system does not show even our own end, as WSL 1 does not. */
export async function isOtherUser(socket: Ports): Promise<boolean> {
  const { localPort, remotePort } = socket;
  if (!localPort || !remotePort) return true;
  const uid = process.getuid?.() ?? 0;
  if (process.platform === "linux") {
    const read = (name: string): Promise<string> => fs.promises.readFile(`/proc/net/${name}`, "utf8").catch(() => "");
    const table = await read("tcp");
    if (!isOtherInProc(table, socket, uid)) return false;
    // Java connects from the IPv6 form of an address. A table that changes while it is read can also skip a row.
    return isOtherInProc(table + (await read("tcp6")) + (await read("tcp")), socket, uid);
  }
  const argv = ["/usr/sbin/lsof", "-a", "-nP", `-iTCP:${localPort}`, "-u", String(uid), "-Fn"];
  const listed = await runProgram({ argv, cwd: "/", env: {} }).catch(() => undefined);
  return isOtherInLsof(listed?.stdout ?? "", socket);
}

export function isOtherInProc(table: string, { localPort = 0, remotePort = 0 }: Ports, uid: number): boolean {
  const end = (port: number): string => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const [ours, theirs] = [end(localPort), end(remotePort)];
  const rows = table.split("\n").flatMap((line) => (line.includes(ours) ? [line.trim().split(/\s+/)] : []));
  // A socket that was closed has no inode, and shows as root's.
  const isOwn = ([, local, remote, , , , , owner, , inode]: string[]): boolean =>
    Boolean(local?.endsWith(theirs) && remote?.endsWith(ours)) && Number(owner) === uid && inode !== "0";
  return rows.length > 0 && !rows.some(isOwn);
}

/** `listed` has only this user's sockets. */
export function isOtherInLsof(listed: string, { localPort, remotePort }: Ports): boolean {
  const names = listed.split("\n").filter((line) => line.startsWith("n"));
  return names.length > 0 && !names.includes(`n127.0.0.1:${remotePort}->127.0.0.1:${localPort}`);
}
