import type { Locks } from "../platform/async.ts";
import type { Clock } from "../platform/clock.ts";
import type { Config } from "../platform/config-file.ts";
import type { Backlog } from "../platform/disk.ts";
import type { Home } from "../platform/home.ts";
import type { Log } from "../platform/log.ts";
import type { Database } from "../platform/sqlite/database.ts";
import type { Accounts } from "./accounts/accounts.ts";
import type { Agents } from "./agents/agents.ts";
import type { Environments } from "./environment/environment.ts";
import type { Providers } from "./environment/providers.ts";
import type { Hosts } from "./hosts/host.ts";
import type { Hub } from "./hub.ts";
import type { LimitNews } from "./limits/news.ts";
import type { Waits } from "./limits/waits.ts";
import type { Outbox } from "./queue/outbox.ts";
import type { Queue } from "./queue/queue.ts";
import type { Inbox } from "./requests/inbox.ts";
import type { Records } from "./sessions/records.ts";
import type { Store } from "./store/store.ts";
import type { Toolbox } from "./tools/toolbox.ts";
import type { Turns } from "./turns/turns.ts";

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
  limitNews: LimitNews;
  agents: Agents;
  accounts: Accounts;
  environments: Environments;
  records: Records;
  outbox: Outbox;
  queue: Queue;
  waits: Waits;
  turns: Turns;
  inbox: Inbox;
  providers: Providers;
  toolbox: Toolbox;
}
