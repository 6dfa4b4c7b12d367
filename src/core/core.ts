import { Locks } from "../platform/async.ts";
import { Backlog } from "../platform/disk.ts";
import { Accounts } from "./accounts/accounts.ts";
import { Guests } from "./by-hand/guests.ts";
import { Providers } from "./environment/providers.ts";
import { Hub } from "./hub.ts";
import { LimitNews } from "./limits/news.ts";
import { Resets } from "./limits/resets.ts";
import { Waits } from "./limits/waits.ts";
import type { Parts } from "./parts.ts";
import { Outbox } from "./queue/outbox.ts";
import { Queue } from "./queue/queue.ts";
import { Schedule } from "./queue/schedule.ts";
import { Inbox } from "./requests/inbox.ts";
import { Catalog } from "./sessions/catalog.ts";
import { Controls } from "./sessions/controls.ts";
import { Creation } from "./sessions/creation.ts";
import { Lifecycle } from "./sessions/lifecycle.ts";
import { Records } from "./sessions/records.ts";
import { regroupProjects } from "./sessions/regroup.ts";
import { Sessions } from "./sessions/sessions.ts";
import { openStore } from "./store/store.ts";
import { Toolbox } from "./tools/toolbox.ts";
import { Outcomes } from "./turns/outcomes.ts";
import { Turns } from "./turns/turns.ts";
import { Unread } from "./turns/unread.ts";

const REQUEST_MEMORY_MS = 30 * 24 * 3600_000;
/** How long a delivered message is remembered, so that sending its id again changes nothing. */
const MESSAGE_MEMORY_MS = 7 * 24 * 3600_000;

/** All that ties the core to a machine. The agents, the hosts and the clock of a test may be scripted. */
export type Surroundings = Pick<
  Parts,
  "home" | "config" | "log" | "clock" | "db" | "hosts" | "curl" | "agents" | "environments"
>;

/** The whole core, for the daemon that puts it together and serves it. Features get the narrower `CoreApi`. */
export interface Core extends Parts {
  lifecycle: Lifecycle;
  creation: Creation;
  sessions: Sessions;
  controls: Controls;
  resets: Resets;
  schedule: Schedule;
  catalog: Catalog;
  outcomes: Outcomes;
  unread: Unread;
  guests: Guests;
  /** What an agent is told with its next prompt. */
  notes: Pick<Parts["store"]["notes"], "add" | "put" | "find" | "of" | "pending">;
  /** Finds the agents that an earlier daemon left. Make the features first, so that their holds are in place. */
  recover(): Promise<void>;
  /** Forgets old requests and delivered messages. */
  prune(): void;
  /** Lets go of every agent, which goes on running. */
  release(): Promise<void>;
}

export function createCore(surroundings: Surroundings): Core {
  const parts = createParts(surroundings);
  const { store, clock } = parts;
  regroupProjects(store.sessions);
  const lifecycle = new Lifecycle(parts);
  const creation = new Creation(parts, lifecycle);
  const sessions = new Sessions(parts, lifecycle, creation);
  const resets = new Resets(parts, lifecycle, sessions);
  const schedule = new Schedule(parts, sessions);
  const catalog = new Catalog(parts, lifecycle);
  const guests = new Guests(parts, lifecycle, creation);
  return {
    ...parts,
    lifecycle,
    creation,
    sessions,
    controls: new Controls(parts, lifecycle, sessions, resets),
    resets,
    schedule,
    catalog,
    outcomes: new Outcomes(parts, lifecycle, catalog),
    unread: new Unread(parts, lifecycle),
    guests,
    notes: {
      pending: (id) => store.notes.pending(id),
      put: (...note) => store.notes.put(...note),
      find: (id, topic) => store.notes.find(id, topic),
      of: (id) => store.notes.of(id),
      add(id, text, topic) {
        store.notes.add(id, text, topic);
        parts.db.afterCommit(() => lifecycle.get(id)?.refresh());
      },
    },
    async recover() {
      await lifecycle.recover();
      guests.listen();
      await sessions.askAgain();
      resets.start();
      schedule.start();
    },
    prune() {
      store.requests.forgetBefore(clock.now() - REQUEST_MEMORY_MS);
      store.messages.prune(clock.now() - MESSAGE_MEMORY_MS);
    },
    async release() {
      resets.release();
      schedule.release();
      guests.release();
      await lifecycle.release();
    },
  };
}

function createParts(surroundings: Surroundings): Parts {
  const { db, clock, agents } = surroundings;
  const store = openStore(db, clock);
  const hub = new Hub(db);
  const records = new Records(store, agents, hub);
  const inbox = new Inbox(store.requests, hub, clock);
  const outbox = new Outbox({ db, store, hub });
  const queue = new Queue({ db, store, clock, outbox });
  const waits = new Waits({ db, store, clock, agents, records, outbox, queue });
  return {
    ...surroundings,
    accounts: new Accounts(surroundings.home, agents),
    store,
    backlog: new Backlog(clock),
    locks: new Locks(),
    hub,
    limitNews: new LimitNews(),
    records,
    outbox,
    queue,
    waits,
    turns: new Turns({ db, store, hub, queue, clock, waits, agents }),
    inbox,
    providers: new Providers(records, store.turns, inbox, hub),
    toolbox: new Toolbox(),
  };
}
