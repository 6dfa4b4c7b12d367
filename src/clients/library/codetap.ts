import { resolve } from "node:path";
import { findHome, launchEnv } from "../../platform/home.ts";
import type { Account, AccountBody } from "../../protocol/account.ts";
import type { ForkBody, ForkWorktree } from "../../protocol/fork.ts";
import type { Timeline } from "../../protocol/item.ts";
import type { AdapterInfo } from "../../protocol/machine.ts";
import type { Message } from "../../protocol/message.ts";
import type { MoveBody } from "../../protocol/move.ts";
import type { OpenBody, PreviewLink, Server } from "../../protocol/preview.ts";
import type { Answer, OpenRequest } from "../../protocol/request.ts";
import type { Session, SessionPage, StartBody } from "../../protocol/session.ts";
import type { RemoveQuery, Unsaved } from "../../protocol/task.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { UsageReport } from "../../protocol/usage.ts";
import { withWholePath } from "../api/agent-command.ts";
import type { Api, ItemQuery, SessionQuery } from "../api/api.ts";
import { ensureDaemon } from "../api/start.ts";
import type { UsageQuery } from "../api/usage.ts";
import { followEvents } from "./events.ts";
import type { DaemonEvent, EventOptions } from "./events.ts";
import { filesOf } from "./files.ts";
import type { Files } from "./files.ts";
import { startRun } from "./run.ts";
import type { DataResult, Run, RunOptions } from "./run.ts";
import type { Branch, PullRequests } from "./shipping.ts";
import { tasksOf } from "./tasks.ts";
import type { Tasks } from "./tasks.ts";
import { trimOf } from "./trim.ts";
import type { Trim } from "./trim.ts";

export interface ConnectOptions {
  /** Default: `CODETAP_HOME`, else `~/.codetap`. */
  home?: string;
}

/** Wherever a session's id is taken, its conversation's works too. A refusal is thrown as a `CodeTapError`. */
export interface CodeTap {
  /** Starts one turn at once. Iterate over it for its events, or await `result()`. */
  run<Data>(options: RunOptions<Data> & Required<Pick<RunOptions<Data>, "schema">>): Run<DataResult<Data>>;
  run(options: RunOptions): Run;
  /** The agents, and whether each is available. */
  adapters(): Promise<AdapterInfo[]>;
  agents: {
    /** The same as `adapters`. */
    list(): Promise<AdapterInfo[]>;
    /** Any program that speaks ACP, with its arguments. It can be used at once. */
    add(name: string, command: string[]): Promise<AdapterInfo>;
    remove(name: string): Promise<void>;
  };
  accounts: {
    /** The named ones, each with whether it is signed in. */
    list(): Promise<Account[]>;
    /** With no `env`, it is not signed in yet, and its `fix` says how to do that. */
    add(options: AccountBody): Promise<Account>;
    /** Its conversations stay. `adapter` is needed if several agents have an account of that name. */
    remove(name: string, adapter?: string): Promise<Account>;
  };
  sessions: {
    /** Starts an agent in its own UI, where it runs until it is closed. `cwd` and `env` default to this process's. */
    start(options?: Partial<StartBody>): Promise<Session>;
    /** Makes a saved session live. */
    resume(id: string): Promise<Session>;
    /** Starts a session with this one's conversation, whole or up to a turn. The original stays as it is. */
    fork(id: string, options?: ForkBody): Promise<Session>;
    get(id: string): Promise<Session>;
    /** Live and saved, newest first. */
    list(query?: SessionQuery): Promise<SessionPage>;
    /** The live ones; with `cwd`, of that folder's project. */
    active(cwd?: string): Promise<Session[]>;
    /** The live ones and the unread ones, as `codetap ls` has them. */
    overview(query?: { cwd?: string; adapter?: string }): Promise<Session[]>;
    /** Says that someone has seen its turns; with `upTo`, those that had ended by then. Reading alone does not. */
    markRead(id: string, upTo?: number): Promise<Session>;
    /** A page of its timeline; by default the newest. */
    items(id: string, query?: ItemQuery): Promise<Timeline>;
    /** Queues a message and does not wait for the reply. The same `messageId` again changes nothing. */
    send(id: string, text: string, messageId?: string): Promise<Message>;
    /** The same for a message that goes at a later time. A saved session is resumed for it then. */
    schedule(id: string, text: string, at: Date | number, messageId?: string): Promise<Message>;
    /** Its messages that have not arrived, in the order they will go. */
    queue(id: string): Promise<Message[]>;
    /** Changes the text of a queued message, or the time at which it goes. */
    editMessage(id: string, messageId: string, change: { text?: string; at?: Date | number }): Promise<Message>;
    cancelMessage(id: string, messageId: string): Promise<Message>;
    /** Sends a queued or scheduled message first, and stops the running turn for it. */
    sendNow(id: string, messageId: string): Promise<Message>;
    /** Oldest first, each with how it ended. */
    turns(id: string): Promise<Turn[]>;
    /** Stops the running turn, or the wait for a limit. What is queued is then held. */
    interrupt(id: string): Promise<void>;
    /** Lets the held messages go, and work that waits for a limit. */
    release(id: string): Promise<void>;
    /** Goes on with another agent or account, between turns. `api.movePlan` says what that would send. */
    move(id: string, to: MoveBody): Promise<Session>;
    /** Ends the agent. Its conversation stays. */
    close(id: string): Promise<void>;
  };
  requests: {
    /** All that agents wait on: approvals, questions, plans and dialogs. */
    list(): Promise<OpenRequest[]>;
    answer(id: string, answer: Answer): Promise<void>;
  };
  files: Files;
  /** Those that forks were given. Each goes by the id of any session in it. */
  worktrees: {
    list(): Promise<ForkWorktree[]>;
    /** What removing it would lose. */
    unsaved(id: string): Promise<Unsaved>;
    /** Closes its sessions, and deletes it with its branch. With unsaved work it throws `needs_consent`. */
    remove(id: string, options?: RemoveQuery): Promise<void>;
  };
  /** What a session's processes serve on loopback. */
  servers: {
    list(id: string): Promise<Server[]>;
    /** A link to its preview, which works once. */
    open(id: string, port: number, options?: OpenBody): Promise<PreviewLink>;
    stop(id: string, port: number): Promise<void>;
  };
  tasks: Tasks;
  branch: Branch;
  pullRequests: PullRequests;
  trim: Trim;
  /** The limits of each plan, and tokens by day. By default it covers 30 days, and waits until all is counted. */
  usage(query?: UsageQuery): Promise<UsageReport>;
  /** A snapshot, then every change. After a lost connection it goes on with a new snapshot. */
  events(options?: EventOptions): AsyncIterable<DaemonEvent>;
  /** Every route of the daemon, typed. */
  api: Api;
}

/** Starts the daemon if it is not running. There is nothing to close: only a run or `events` holds a connection. */
export async function connect(options: ConnectOptions = {}): Promise<CodeTap> {
  const home = findHome({ CODETAP_HOME: options.home ?? process.env.CODETAP_HOME });
  const api = await ensureDaemon(home);
  return {
    run: <Data>(run: RunOptions<Data>) => startRun(home, run),
    adapters: () => api.adapters(),
    agents: {
      list: () => api.adapters(),
      add: (id, command) => api.addAdapter({ id, command: withWholePath(command) }),
      remove: (id) => api.removeAdapter(id).then(() => undefined),
    },
    accounts: { ...api.accounts, list: () => api.accounts.list({ check: true }) },
    sessions: {
      async start({ cwd = ".", env = launchEnv(), ...launch } = {}) {
        return api.session((await api.start({ ...launch, cwd: resolve(cwd), env })).sessionId);
      },
      resume: async (id) => api.session((await api.resume({ sessionId: id, env: launchEnv() })).sessionId),
      async fork(id, { cwd, env = launchEnv(), ...options } = {}) {
        return api.session((await api.forks.start(id, { ...options, cwd: cwd && resolve(cwd), env })).sessionId);
      },
      get: (id) => api.session(id),
      list: (query) => api.sessions(query?.cwd ? { ...query, cwd: resolve(query.cwd) } : query),
      active: (cwd) => api.activeSessions(cwd && resolve(cwd)),
      overview: ({ cwd, adapter } = {}) => api.overview({ cwd: cwd && resolve(cwd), adapter }),
      markRead: (id, upTo) => api.markRead(id, upTo),
      items: (id, query) => api.items(id, query),
      send: (id, text, messageId = crypto.randomUUID()) => api.send(id, { id: messageId, text }),
      schedule: (id, text, at, messageId = crypto.randomUUID()) =>
        api.send(id, { id: messageId, text, sendAt: Number(at) }),
      queue: (id) => api.messages(id),
      editMessage: (id, messageId, { text, at }) =>
        api.editMessage(id, messageId, text, at === undefined ? at : Number(at)),
      cancelMessage: (id, messageId) => api.cancelMessage(id, messageId),
      sendNow: (id, messageId) => api.sendNow(id, messageId),
      turns: async (id) => (await api.turns(id)).turns,
      async interrupt(id) {
        await api.interrupt(id);
      },
      async release(id) {
        await api.release(id);
      },
      move: (id, to) => api.move(id, { env: launchEnv(), ...to }),
      async close(id) {
        await api.close(id);
      },
    },
    requests: {
      list: () => api.requests(),
      async answer(id, answer) {
        await api.answer(id, answer);
      },
    },
    files: filesOf(api),
    worktrees: {
      list: api.forks.worktrees,
      unsaved: api.forks.unsaved,
      async remove(id, query) {
        await api.forks.removeWorktree(id, query);
      },
    },
    servers: { ...api.servers, stop: (id, port) => api.servers.stop(id, port).then(() => undefined) },
    tasks: tasksOf(api.tasks),
    branch: api.branch,
    pullRequests: api.pullRequests,
    trim: trimOf(api.trim),
    usage: (query) => api.usage({ wait: true, ...query }),
    events: (wanted = {}) => followEvents(home, wanted),
    api,
  };
}
