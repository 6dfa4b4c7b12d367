import type { Database } from "../store/database.ts";
import type { Store } from "../store/store.ts";
import type { Locks } from "../system/async.ts";
import type { Clock } from "../system/clock.ts";
import type { Config } from "../system/config.ts";
import type { Backlog } from "../system/disk.ts";
import type { Home } from "../system/home.ts";
import type { Log } from "../system/log.ts";
import type { Agents } from "./agents.ts";
import type { Environments } from "./environment.ts";
import type { Hosts } from "./hosts/host.ts";
import type { Hub } from "./hub.ts";
import type { Inbox } from "./inbox.ts";
import type { Outbox } from "./outbox.ts";
import type { Providers } from "./providers.ts";
import type { Queue } from "./queue.ts";
import type { Records } from "./records.ts";
import type { Toolbox } from "./toolbox.ts";
import type { Turns } from "./turns.ts";

/** What the files of the core share. */
export interface Parts {
  home: Home;
  config: Config;
  log: Log;
  clock: Clock;
  db: Database;
  store: Store;
  /** Facts that wait for room on the disk. No message is sent meanwhile. */
  backlog: Backlog;
  /** A session's id is the lock of its launches and ends, so that a conversation never has two processes. */
  locks: Locks;
  hosts: Hosts;
  /** The path of curl, which hooks run. */
  curl: string;
  hub: Hub;
  agents: Agents;
  environments: Environments;
  records: Records;
  outbox: Outbox;
  queue: Queue;
  turns: Turns;
  inbox: Inbox;
  providers: Providers;
  toolbox: Toolbox;
}
