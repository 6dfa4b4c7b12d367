import type { Clock } from "../../platform/clock.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import { HoldTable } from "./holds.ts";
import { LaunchTable } from "./launches.ts";
import { MessageTable } from "./messages.ts";
import { NoteTable } from "./notes.ts";
import { RequestTable } from "./requests.ts";
import { SessionTable } from "./sessions.ts";
import { TurnTable } from "./turns.ts";

/** The core's tables. What was said stays in the agents' files. */
export interface Store {
  sessions: SessionTable;
  launches: LaunchTable;
  messages: MessageTable;
  holds: HoldTable;
  turns: TurnTable;
  notes: NoteTable;
  requests: RequestTable;
}

export function openStore(db: Database, clock: Pick<Clock, "now"> = Date): Store {
  return {
    sessions: new SessionTable(db),
    launches: new LaunchTable(db),
    messages: new MessageTable(db),
    holds: new HoldTable(db),
    turns: new TurnTable(db),
    notes: new NoteTable(db, clock),
    requests: new RequestTable(db),
  };
}
