import type { JoinedMachine } from "../../../protocol/joined-machine.ts";
import type { Connection } from "../connection/connection.ts";
import { createStore } from "../lib/store.ts";

export interface Joined extends JoinedMachine {
  connection: Connection;
}

/** The front's machines. Its listeners are also called when the requests of one change. */
export const joined = createStore<readonly Joined[]>([]);

/** The daemon that serves the app, for a screen of a joined machine that needs it too. */
export const frontConnection = createStore<Connection | undefined>(undefined);

export function waitingElsewhere(): number {
  return joined.get().reduce((sum, { connection }) => sum + connection.link.view.requests.length, 0);
}
