// acp-relay FOLDER SOCKET COMMAND...: the process that a host keeps alive for an ACP agent. It leads the agent's group.
import { createServer } from "node:net";
import { signalProcess } from "../../../platform/programs.ts";
import { RelayLog } from "./log.ts";
import { Relay } from "./relay.ts";
import { logPath } from "./wire.ts";

const [folder = "", socket = "", ...argv] = process.argv.slice(2);
const relay = new Relay(argv, new RelayLog(logPath(folder)), (code) => {
  // An agent that has died leaves its MCP servers behind.
  signalProcess(-process.pid, "SIGTERM");
  process.exit(code);
});

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => relay.stop());
// The SDK writes there, and a full disk must not end the agent.
process.stderr.on("error", () => undefined);
createServer((daemon) => relay.serve(daemon)).listen(socket);
