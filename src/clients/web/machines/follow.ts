import { CodeTapError } from "../../../protocol/errors.ts";
import { CLOSE_OFFLINE } from "../../../protocol/events.ts";
import type { JoinedMachine } from "../../../protocol/joined-machine.ts";
import type { Transport } from "../../api/api.ts";
import type { Link, OpenSocket } from "../../api/link.ts";
import { machineBase } from "../../api/machines.ts";
import { connect } from "../connection/connection.ts";
import type { Connection, Wire } from "../connection/connection.ts";
import { eventSocket, fileTransport, httpTransport } from "../connection/transport.ts";
import { LAST_KNOWN } from "../device/last-known.ts";
import { eraseSlots } from "../lib/storage.ts";
import { joined } from "./joined.ts";
import { limitReads } from "./limit-reads.ts";

/** Keeps one connection, through the front, to each machine that the front has joined. */
export function followMachines(token: string, front: Link, signal: AbortSignal): void {
  const open = new Map<string, { connection: Connection; closing: AbortController }>();
  let last: Partial<Link["view"]> = {};

  function connectionTo(id: string): Connection {
    const closing = new AbortController();
    const entry = open.get(id) ?? { connection: follow(connect(wireTo(id, token, front), closing.signal)), closing };
    open.set(id, entry);
    return entry.connection;
  }

  function update(): void {
    const { machines, status } = front.view;
    if (machines === last.machines && status === last.status && !signal.aborted) return;
    last = { machines, status };
    const current = signal.aborted ? [] : (machines ?? []);
    const isGone = (id: string): boolean => !current.some((machine) => machine.id === id);
    for (const [id, { closing }] of open) if (isGone(id) && open.delete(id)) closing.abort();
    eraseSlots((name) => name.startsWith(`${LAST_KNOWN}.`) && isGone(name.slice(LAST_KNOWN.length + 1)));
    joined.set(current.map((machine) => ({ ...machine, connection: connectionTo(machine.id) })));
    for (const { state, connection } of joined.get()) if (state === "online") connection.link.wake();
  }

  if (signal.aborted) return;
  signal.addEventListener("abort", front.subscribe(update));
  signal.addEventListener("abort", update);
  update();
}

function follow(connection: Connection): Connection {
  const { link } = connection;
  let last = link.view;
  link.subscribe(() => {
    const before = last;
    last = link.view;
    if (last.requests !== before.requests || last.status !== before.status) joined.set(joined.get());
  });
  return connection;
}

/** While the front says that the machine is offline, calls fail at once and use no network. */
function wireTo(id: string, token: string, front: Link): Wire {
  const base = machineBase(id);
  const status = (): JoinedMachine | undefined => front.view.machines?.find((machine) => machine.id === id);
  const [send, openSocket] = [httpTransport(token, base), eventSocket(token, base)];

  const http: Transport = async (...call) => {
    const { state, name = "That machine", problem = "" } = status() ?? {};
    if (state === "online") return send(...call);
    throw new CodeTapError("offline", `${name} cannot be reached. ${problem}`);
  };
  const socket: OpenSocket = (on) => {
    if (front.view.status === "online" && status()?.state === "online") return openSocket(on);
    setTimeout(() => on.close(CLOSE_OFFLINE));
    return { send: () => undefined, close: () => undefined };
  };
  return { machine: id, http: limitReads(http), socket, putFile: fileTransport(token, base) };
}
