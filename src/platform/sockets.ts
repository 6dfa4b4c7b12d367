import { connect, type Socket } from "node:net";

/** Undefined if nothing listens on that Unix socket. */
export function tryConnect(path: string): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(socket)).on("error", () => resolve(undefined));
  });
}
