import type { Store } from "../store/store.ts";
import type { Config } from "../system/config.ts";
import type { Home } from "../system/home.ts";
import type { Log } from "../system/log.ts";
import type { Tmux } from "../terminal/tmux.ts";
import type { Agents } from "./agents.ts";
import type { Environments } from "./environment.ts";
import type { Hub } from "./hub.ts";
import type { Inbox } from "./inbox.ts";
import type { Outbox } from "./outbox.ts";
import type { Providers } from "./providers.ts";
import type { Records } from "./records.ts";
import type { Toolbox } from "./toolbox.ts";

/** The parts that all sessions share. */
export interface Core {
  home: Home;
  config: Config;
  log: Log;
  store: Store;
  tmux: Tmux;
  /** The path of curl, which hooks run. */
  curl: string;
  hub: Hub;
  agents: Agents;
  environments: Environments;
  records: Records;
  outbox: Outbox;
  inbox: Inbox;
  providers: Providers;
  toolbox: Toolbox;
}
