// Loaded into a daemon, it makes connections on loopback look as ~/lan.json says: {own, peer?}.
import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Server, Socket } from "node:net";
import os from "node:os";
import { join } from "node:path";

/** @returns {{own: string, peer?: string}} */
function readLan() {
  return JSON.parse(readFileSync(join(process.env.HOME ?? "", "lan.json"), "utf8"));
}

os.networkInterfaces = () => ({
  en0: [{ address: readLan().own, family: "IPv4", internal: false, netmask: "", mac: "", cidr: null }],
});
syncBuiltinESMExports();

/** @type {(this: Server, event: string, ...args: unknown[]) => boolean} */
// oxlint-disable-next-line typescript/unbound-method -- it is applied to the server below
const emit = EventEmitter.prototype.emit;
Object.assign(Server.prototype, {
  /**
   * @this {Server}
   * @param {string} event
   * @param {unknown[]} args
   */
  emit(event, ...args) {
    const [socket] = args;
    if (event === "connection" && socket instanceof Socket && socket.remoteAddress) {
      const { own, peer } = readLan();
      if (peer)
        Object.defineProperties(socket, {
          remoteAddress: { value: peer, configurable: true },
          localAddress: { value: own, configurable: true },
        });
    }
    return emit.call(this, event, ...args);
  },
});
