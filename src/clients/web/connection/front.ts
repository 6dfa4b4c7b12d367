import { LAST_KNOWN } from "../device/last-known.ts";
import { followNotifications } from "../device/notifications.ts";
import { followUpgrades } from "../device/upgrade.ts";
import { eraseSlots } from "../lib/storage.ts";
import { frontConnection } from "../machines/joined.ts";
import { connect } from "./connection.ts";
import type { Connection } from "./connection.ts";
import { eventSocket, fileTransport, httpTransport } from "./transport.ts";

/** Connects to the daemon that serves the app, and through it to its machines, until it refuses the token. */
export function connectFront(token: string, onRevoked: () => void): Connection {
  const listening = new AbortController();
  const { signal } = listening;
  const wire = { machine: "", http: httpTransport(token), socket: eventSocket(token), putFile: fileTransport(token) };
  const front = connect(wire, signal);
  frontConnection.set(front);
  const { link } = front;
  followNotifications(token, front.api, link, signal);
  followUpgrades(link);

  let following: Promise<unknown> | undefined;
  const unsubscribe = link.subscribe(() => {
    if (link.view.machines?.length) {
      following ??= import("../machines/follow.ts").then(
        ({ followMachines }) => followMachines(token, link, signal),
        () => (following = undefined),
      );
    }
    if (link.view.status !== "unauthorized") return;
    unsubscribe();
    listening.abort();
    eraseSlots((name) => name.startsWith(LAST_KNOWN));
    onRevoked();
  });
  return front;
}
