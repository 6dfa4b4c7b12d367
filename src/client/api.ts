import type { HistoryStatus, Labels, Picture } from "../protocol/history.ts";
import type { Item, Timeline } from "../protocol/item.ts";
import type {
  AdapterInfo,
  Attachment,
  Check,
  DaemonInfo,
  Device,
  FolderListing,
  HookSetup,
  Pairing,
  RecentProject,
  SignIn,
} from "../protocol/machine.ts";
import type { Message, MessageBody } from "../protocol/message.ts";
import type { Answer, OpenRequest } from "../protocol/request.ts";
import type {
  Choices,
  KeysBody,
  ResumeBody,
  Session,
  SessionPage,
  Settings,
  StartBody,
  Started,
} from "../protocol/session.ts";
import { RunsApi } from "./runs-api.ts";
import { ToolsApi } from "./tools.ts";
import { parseObject, path, refusal, search } from "./call.ts";
import type { Ok } from "./call.ts";
import { ChangesApi } from "./changes.ts";
import { machineBase, MachinesApi } from "./machines.ts";
import { PromptsApi } from "./prompts.ts";
import { UploadsApi } from "./uploads.ts";
import { PushApi } from "./push.ts";
import { TasksApi } from "./tasks.ts";
import { SpecsApi } from "./specs.ts";
import { ReviewsApi } from "./reviews.ts";
import { TrimApi } from "./trim.ts";

/** Carries one HTTP exchange, with the credential. It throws an `offline` error when the daemon cannot be reached. */
export type Transport = (
  method: string,
  path: string,
  json?: string,
  signal?: AbortSignal,
) => Promise<{ status: number; body: string }>;

export type SessionQuery = {
  adapter?: string;
  cwd?: string;
  q?: string;
  /** Only the pinned ones, or only the others. */
  pinned?: boolean;
  /** Only the archived ones. Without it they show only in a search. */
  archived?: boolean;
  limit?: number;
  cursor?: string;
};

/** At most one of `before`, `after` and `around`. With none, the newest page. */
export type ItemQuery = { limit?: number; before?: string; after?: string; around?: string };

/** The daemon's routes, typed. A refusal is thrown as a `CodeTapError`. */
export class Api {
  readonly runs = new RunsApi(this.#call.bind(this));
  readonly tools = new ToolsApi(this.#call.bind(this));
  readonly changes = new ChangesApi(this.#call.bind(this));
  readonly prompts = new PromptsApi(this.#call.bind(this));
  readonly uploads = new UploadsApi(this.#call.bind(this));
  readonly machines = new MachinesApi(this.#call.bind(this));
  readonly reviews = new ReviewsApi(this.#call.bind(this));
  readonly push = new PushApi(this.#call.bind(this));
  readonly tasks = new TasksApi(this.#call.bind(this));
  readonly specs = new SpecsApi(this.#call.bind(this));
  readonly trim = new TrimApi(this.#call.bind(this));
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** The same routes on a joined machine. */
  on(machine: string, timeoutMs?: number): Api {
    return new Api((method, url, json, signal) =>
      this.#transport(method, machineBase(machine) + url, json, timeoutMs ? AbortSignal.timeout(timeoutMs) : signal),
    );
  }

  health(): Promise<Ok & { version: string }> {
    return this.#call("GET", "/health");
  }

  signInMethods(): Promise<{ password: boolean }> {
    return this.#call("GET", "/api/auth/login");
  }

  login(password: string, name?: string): Promise<SignIn> {
    return this.#call("POST", "/api/auth/login", { password, name });
  }

  pair(code: string, name?: string): Promise<SignIn> {
    return this.#call("POST", "/api/auth/pair", { code, name });
  }

  createPairing(): Promise<Pairing> {
    return this.#call("POST", "/api/pairings");
  }

  devices(): Promise<Device[]> {
    return this.#call("GET", "/api/devices");
  }

  revokeDevice(id: string): Promise<Ok> {
    return this.#call("DELETE", path`/api/devices/${id}`);
  }

  daemon(): Promise<DaemonInfo> {
    return this.#call("GET", "/api/daemon");
  }

  stopDaemon(all: boolean): Promise<Ok> {
    return this.#call("POST", "/api/daemon/stop", { all });
  }

  adapters(): Promise<AdapterInfo[]> {
    return this.#call("GET", "/api/adapters");
  }

  adapterChecks(id: string): Promise<Check[]> {
    return this.#call("GET", path`/api/adapters/${id}/checks`);
  }

  looks(): Promise<Pick<AdapterInfo, "id" | "look">[]> {
    return this.#call("GET", "/api/adapters/looks");
  }

  /** Whether agents started by hand are followed. */
  followGuests(body: Pick<StartBody, "adapter" | "env"> & { follow: boolean }): Promise<HookSetup[]> {
    return this.#call("PUT", "/api/guests", body);
  }

  /** With `all`, every project that has a session, also one whose folder is gone. */
  projects(query: { all?: boolean } = {}): Promise<RecentProject[]> {
    return this.#call("GET", `/api/projects${search(query)}`);
  }

  /** With no path, the home folder. */
  folders(folder?: string): Promise<FolderListing> {
    return this.#call("GET", `/api/folders${search({ path: folder })}`);
  }

  start(body: StartBody): Promise<Started> {
    return this.#call("POST", "/api/sessions/start", body);
  }

  resume(body: ResumeBody): Promise<Started> {
    return this.#call("POST", "/api/sessions/resume", body);
  }

  /** With `cwd`, only those of that folder's project. */
  activeSessions(cwd?: string): Promise<Session[]> {
    return this.#call("GET", `/api/active-sessions${search({ cwd })}`);
  }

  close(id: string): Promise<Ok> {
    return this.#call("DELETE", path`/api/active-sessions/${id}`);
  }

  sessions(query: SessionQuery = {}): Promise<SessionPage> {
    return this.#call("GET", `/api/sessions${search(query)}`);
  }

  /** With `prefix`, the start of an id is enough if it is unique. */
  session(id: string, options: { prefix?: boolean } = {}): Promise<Session> {
    return this.#call("GET", path`/api/sessions/${id}` + (options.prefix ? "?prefix=true" : ""));
  }

  items(id: string, query: ItemQuery = {}): Promise<Timeline> {
    return this.#call("GET", path`/api/sessions/${id}/items` + search(query));
  }

  /** The whole of an item that a page has `truncated`. */
  item(id: string, place: string): Promise<Item> {
    return this.#call("GET", path`/api/sessions/${id}/items/${place}`);
  }

  /** One of an item's `images`, counted from 0. */
  image(id: string, place: string, index: number): Promise<Picture> {
    return this.#call("GET", path`/api/sessions/${id}/items/${place}/images/${String(index)}`);
  }

  /** The steps of the subagent that a call started. */
  subagentItems(id: string, place: string, query: { limit?: number; before?: string } = {}): Promise<Timeline> {
    return this.#call("GET", path`/api/sessions/${id}/items/${place}/items` + search(query));
  }

  /** With `wait`, it answers once the list, or the search too, has caught up with the agents' files. */
  history(wait?: "listed" | "indexed"): Promise<HistoryStatus> {
    return this.#call("GET", `/api/history${search({ wait })}`);
  }

  /** Only for a conversation that the agent has deleted and CodeTap has kept. */
  deleteSession(id: string): Promise<{ ok: true }> {
    return this.#call("DELETE", path`/api/sessions/${id}`);
  }

  label(id: string, labels: Labels): Promise<Session> {
    return this.#call("PATCH", path`/api/sessions/${id}`, labels);
  }

  /** The whole conversation as Markdown. */
  async export(id: string): Promise<string> {
    const reply = await this.#transport("GET", path`/api/sessions/${id}/export`);
    if (reply.status < 300) return reply.body;
    throw refusal(reply);
  }

  /** Sending to a saved session resumes it. */
  send(id: string, body: MessageBody): Promise<Message> {
    return this.#call("POST", path`/api/sessions/${id}/messages`, body);
  }

  message(id: string, messageId: string): Promise<Message> {
    return this.#call("GET", path`/api/sessions/${id}/messages/${messageId}`);
  }

  editMessage(id: string, messageId: string, text: string): Promise<Message> {
    return this.#call("PATCH", path`/api/sessions/${id}/messages/${messageId}`, { text });
  }

  /** Cancels a queued message, or dismisses a failed or unconfirmed one. */
  cancelMessage(id: string, messageId: string): Promise<Message> {
    return this.#call("DELETE", path`/api/sessions/${id}/messages/${messageId}`);
  }

  /** Sends a queued message first, stopping the running turn, or sends a failed or unconfirmed one again. */
  sendNow(id: string, messageId: string): Promise<Message> {
    return this.#call("POST", path`/api/sessions/${id}/messages/${messageId}/send`);
  }

  interrupt(id: string): Promise<Ok> {
    return this.#call("POST", path`/api/sessions/${id}/interrupt`);
  }

  choices(id: string): Promise<Choices> {
    return this.#call("GET", path`/api/sessions/${id}/choices`);
  }

  configure(id: string, settings: Settings): Promise<Session> {
    return this.#call("PATCH", path`/api/sessions/${id}/settings`, settings);
  }

  pressKeys(id: string, body: KeysBody): Promise<Ok> {
    return this.#call("POST", path`/api/sessions/${id}/keys`, body);
  }

  attachment(id: string): Promise<Attachment> {
    return this.#call("GET", path`/api/sessions/${id}/attachment`);
  }

  requests(): Promise<OpenRequest[]> {
    return this.#call("GET", "/api/requests");
  }

  answer(requestId: string, answer: Answer): Promise<Ok> {
    return this.#call("POST", path`/api/requests/${requestId}/answer`, answer);
  }

  async #call<T>(method: string, url: string, body?: object, signal?: AbortSignal): Promise<T> {
    const reply = await this.#transport(method, url, body && JSON.stringify(body), signal);
    const value = parseObject(reply.body);
    // The daemon checks each reply against the schema that T comes from; parsing again would cost the phone 23 kB.
    if (value && reply.status < 300) return value as T;
    throw refusal(reply);
  }
}
