import type { Labels } from "../../protocol/history.ts";
import type { MessageBody } from "../../protocol/message.ts";
import type { MoveBody, MoveTarget } from "../../protocol/move.ts";
import type { Answer } from "../../protocol/request.ts";
import type { KeysBody, ResumeBody, Settings, StartBody } from "../../protocol/session.ts";
import { accountsApi } from "./accounts.ts";
import { callOver, refusal, urlOf } from "./call.ts";
import type { Body, Call, Query, Transport } from "./call.ts";
import { changesApi } from "./changes.ts";
import { forksApi } from "./forks.ts";
import { machineBase, machinesApi } from "./machines.ts";
import { serversApi } from "./previews.ts";
import { promptsApi } from "./prompts.ts";
import { pushApi } from "./push.ts";
import { restoresApi } from "./restores.ts";
import { reviewsApi } from "./reviews.ts";
import { runsApi } from "./runs-api.ts";
import { shellsApi } from "./shells.ts";
import { branchApi, pullRequestsApi } from "./shipping.ts";
import { specsApi } from "./specs.ts";
import { tasksApi } from "./tasks.ts";
import { toolsApi } from "./tools.ts";
import { trimApi } from "./trim.ts";
import { uploadsApi } from "./uploads.ts";
import { readUsage } from "./usage.ts";
import type { UsageQuery } from "./usage.ts";

export type { Transport };

/** `pinned` gives only the pinned ones, or only the others. Without `archived`, those show only in a search. */
export type SessionQuery = Query<"GET /api/sessions">;

/** At most one of `before`, `after`, `around` and `at`. With none, the newest page. */
export type ItemQuery = Query<"GET /api/sessions/:id/items">;

/** The daemon's routes, typed by the route table. A refusal is thrown as a `CodeTapError`. */
export class Api {
  readonly #transport: Transport;
  /** Any route, by its method and path. The other members are short names for calls of it. */
  readonly call: Call = callOver((...exchange) => this.#transport(...exchange));
  readonly accounts = accountsApi(this.call);
  readonly runs = runsApi(this.call);
  readonly tools = toolsApi(this.call);
  readonly changes = changesApi(this.call);
  readonly restores = restoresApi(this.call);
  readonly branch = branchApi(this.call);
  readonly pullRequests = pullRequestsApi(this.call);
  readonly prompts = promptsApi(this.call);
  readonly uploads = uploadsApi(this.call);
  readonly machines = machinesApi(this.call);
  readonly reviews = reviewsApi(this.call);
  readonly forks = forksApi(this.call);
  readonly push = pushApi(this.call);
  readonly tasks = tasksApi(this.call);
  readonly servers = serversApi(this.call);
  readonly shells = shellsApi(this.call);
  readonly specs = specsApi(this.call);
  readonly trim = trimApi(this.call);

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** The same routes on a joined machine. */
  on(machine: string, timeoutMs?: number): Api {
    return new Api((method, url, json, signal) =>
      this.#transport(method, machineBase(machine) + url, json, timeoutMs ? AbortSignal.timeout(timeoutMs) : signal),
    );
  }

  health = () => this.call("GET /health");
  signInMethods = () => this.call("GET /api/auth/login");
  login = (password: string, name?: string) => this.call("POST /api/auth/login", { body: { password, name } });
  pair = (code: string, name?: string) => this.call("POST /api/auth/pair", { body: { code, name } });
  createPairing = () => this.call("POST /api/pairings");
  devices = () => this.call("GET /api/devices");
  renameDevice = (id: string, name: string) => this.call("PATCH /api/devices/:id", { params: { id }, body: { name } });
  revokeDevice = (id: string) => this.call("DELETE /api/devices/:id", { params: { id } });

  daemon = () => this.call("GET /api/daemon");
  stopDaemon = (all: boolean) => this.call("POST /api/daemon/stop", { body: { all } });
  adapters = () => this.call("GET /api/adapters");
  addAdapter = (body: Body<"POST /api/adapters">) => this.call("POST /api/adapters", { body });
  removeAdapter = (id: string) => this.call("DELETE /api/adapters/:id", { params: { id } });
  adapterChecks = (id: string) => this.call("GET /api/adapters/:id/checks", { params: { id } });
  looks = () => this.call("GET /api/adapters/looks");
  /** Whether agents started by hand are followed. */
  followGuests = (body: Body<"PUT /api/guests">) => this.call("PUT /api/guests", { body });
  /** With `all`, every project that has a session, also one whose folder is gone. */
  projects = (query?: Query<"GET /api/projects">) => this.call("GET /api/projects", { query });
  usage = (query?: UsageQuery) => readUsage(this.call, query);
  /** With no path, the home folder. */
  folders = (path?: string) => this.call("GET /api/folders", { query: { path } });

  /** Makes a start in this folder quicker, if it comes soon. */
  prepareStart = (cwd: string) => this.call("POST /api/sessions/prepare", { body: { cwd } });
  start = (body: StartBody) => this.call("POST /api/sessions/start", { body });
  resume = (body: ResumeBody) => this.call("POST /api/sessions/resume", { body });
  /** With `cwd`, only those of that folder's project. */
  activeSessions = (cwd?: string) => this.call("GET /api/active-sessions", { query: { cwd } });
  overview = (query?: Query<"GET /api/overview">) => this.call("GET /api/overview", { query });
  /** With `upTo`, a turn that ended later stays unread. */
  markRead = (id: string, upTo?: number) =>
    this.call("POST /api/sessions/:id/read", { params: { id }, body: { upTo } });
  close = (id: string) => this.call("DELETE /api/active-sessions/:id", { params: { id } });
  sessions = (query?: SessionQuery) => this.call("GET /api/sessions", { query });
  /** With `prefix`, the start of an id is enough if it is unique. */
  session = (id: string, query?: Query<"GET /api/sessions/:id">) =>
    this.call("GET /api/sessions/:id", { params: { id }, query });
  titled = (part: string) => this.call("GET /api/titled-sessions", { query: { part } });
  turns = (id: string) => this.call("GET /api/sessions/:id/turns", { params: { id } });
  /** What is queued is then held. */
  interrupt = (id: string) => this.call("POST /api/sessions/:id/interrupt", { params: { id } });
  movePlan = (id: string, query: MoveTarget) => this.call("GET /api/sessions/:id/move", { params: { id }, query });
  move = (id: string, body: MoveBody) => this.call("POST /api/sessions/:id/move", { params: { id }, body });
  choices = (id: string) => this.call("GET /api/sessions/:id/choices", { params: { id } });
  configure = (id: string, body: Settings) => this.call("PATCH /api/sessions/:id/settings", { params: { id }, body });
  pressKeys = (id: string, body: KeysBody) => this.call("POST /api/sessions/:id/keys", { params: { id }, body });
  attachment = (id: string) => this.call("GET /api/sessions/:id/attachment", { params: { id } });

  items = (id: string, query?: ItemQuery) => this.call("GET /api/sessions/:id/items", { params: { id }, query });
  /** The whole of an item that a page has `truncated`. */
  item = (id: string, place: string) => this.call("GET /api/sessions/:id/items/:place", { params: { id, place } });
  /** One of an item's `images`, counted from 0. */
  image = (id: string, place: string, index: number) =>
    this.call("GET /api/sessions/:id/items/:place/images/:index", { params: { id, place, index } });
  /** The steps of the subagent that a call started. */
  subagentItems = (id: string, place: string, query?: Query<"GET /api/sessions/:id/items/:place/items">) =>
    this.call("GET /api/sessions/:id/items/:place/items", { params: { id, place }, query });
  /** With `wait`, it answers once the list, or the search too, has caught up with the agents' files. */
  history = (wait?: "listed" | "indexed") => this.call("GET /api/history", { query: { wait } });
  /** Only for a conversation that the agent has deleted and CodeTap has kept. */
  deleteSession = (id: string) => this.call("DELETE /api/sessions/:id", { params: { id } });
  label = (id: string, body: Labels) => this.call("PATCH /api/sessions/:id", { params: { id }, body });

  /** The whole conversation as Markdown. */
  async export(id: string): Promise<string> {
    const reply = await this.#transport("GET", urlOf("GET /api/sessions/:id/export", { params: { id } }));
    if (reply.status < 300) return reply.body;
    throw refusal(reply);
  }

  /** Sending to a saved session resumes it. */
  send = (id: string, body: MessageBody) => this.call("POST /api/sessions/:id/messages", { params: { id }, body });
  /** Those that have not arrived. */
  messages = (id: string) => this.call("GET /api/sessions/:id/messages", { params: { id } });
  message = (id: string, messageId: string) =>
    this.call("GET /api/sessions/:id/messages/:messageId", { params: { id, messageId } });
  outcome = (id: string, messageId: string, signal?: AbortSignal) =>
    this.call("GET /api/sessions/:id/messages/:messageId/outcome", { params: { id, messageId }, signal });
  /** The message waits until `editMessage` or `giveUpEdit`. */
  beginEdit = (id: string, messageId: string) =>
    this.call("PUT /api/sessions/:id/messages/:messageId/edit", { params: { id, messageId } });
  giveUpEdit = (id: string, messageId: string) =>
    this.call("DELETE /api/sessions/:id/messages/:messageId/edit", { params: { id, messageId } });
  /** Lets the held messages go. */
  release = (id: string) => this.call("POST /api/sessions/:id/release", { params: { id } });
  /** With `sendAt`, it waits until then. */
  editMessage = (id: string, messageId: string, text: string | undefined, sendAt?: number) =>
    this.call("PATCH /api/sessions/:id/messages/:messageId", { params: { id, messageId }, body: { text, sendAt } });
  /** Cancels a queued message, or dismisses a failed or unconfirmed one. */
  cancelMessage = (id: string, messageId: string) =>
    this.call("DELETE /api/sessions/:id/messages/:messageId", { params: { id, messageId } });
  /** Sends a queued message first, stopping the running turn, or sends a failed or unconfirmed one again. */
  sendNow = (id: string, messageId: string) =>
    this.call("POST /api/sessions/:id/messages/:messageId/send", { params: { id, messageId } });

  requests = () => this.call("GET /api/requests");
  answer = (id: string, body: Answer) => this.call("POST /api/requests/:id/answer", { params: { id }, body });
}
