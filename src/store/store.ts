import { dirname, join } from "node:path";
import { Database } from "./database.ts";
import { DeviceTable } from "./devices.ts";
import { LaunchTable } from "./launches.ts";
import { MachineTable } from "./machines.ts";
import { MessageTable } from "./messages.ts";
import { PromptTable } from "./prompts.ts";
import { PushTable } from "./push.ts";
import { RequestTable } from "./requests.ts";
import { ReviewTable } from "./reviews.ts";
import { SessionTable } from "./sessions.ts";
import { SpecTable } from "./specs.ts";
import { TaskCopies } from "./task-copies.ts";
import { TaskTable } from "./tasks.ts";
import { TrimTable } from "./trims.ts";

/** CodeTap's own facts. What was said stays in the agents' files. */
export interface Store {
  db: Database;
  sessions: SessionTable;
  launches: LaunchTable;
  messages: MessageTable;
  prompts: PromptTable;
  requests: RequestTable;
  specs: SpecTable;
  reviews: ReviewTable;
  tasks: TaskTable;
  trims: TrimTable;
  devices: DeviceTable;
  machines: MachineTable;
  push: PushTable;
}

export function openStore(path: string): Store {
  const db = new Database(path);
  const sessions = new SessionTable(db);
  return {
    db,
    sessions,
    launches: new LaunchTable(db),
    messages: new MessageTable(db),
    prompts: new PromptTable(db),
    requests: new RequestTable(db),
    specs: new SpecTable(db),
    reviews: new ReviewTable(db),
    tasks: new TaskTable(db, new TaskCopies(join(dirname(path), "tasks"), sessions)),
    trims: new TrimTable(db),
    devices: new DeviceTable(db),
    machines: new MachineTable(db),
    push: new PushTable(db),
  };
}
