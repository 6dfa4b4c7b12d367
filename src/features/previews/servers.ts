import { basename } from "node:path";
import type { CoreApi } from "../../core/api.ts";
import { SESSION_VARIABLE } from "../../platform/home.ts";
import { EITHER, type Listener, listListeners } from "../../platform/listeners.ts";
import { endGroups } from "../../platform/process-tree.ts";
import { isAlive, listProcesses, type ProcessInfo, variableOf } from "../../platform/processes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Server } from "../../protocol/preview.ts";
import { oneLine } from "../../protocol/text.ts";

interface Owner extends Pick<ProcessInfo, "group" | "command"> {
  sessionId: string;
}
export type FoundServer = Listener & Owner;

/** A page opens many connections at once, and on macOS each look runs lsof. */
const FRESH_MS = 1000;

/** Finds the servers that a session's agent, shell or dev command has started. */
export class Servers {
  readonly #core: CoreApi;
  /** By process and port. Null for one that is no session's, and undefined for one that cannot be judged yet. */
  #owners = new Map<string, Owner | null | undefined>();
  #found: FoundServer[] = [];
  #foundAt = 0;
  #scan: Promise<FoundServer[]> | undefined;

  constructor(core: CoreApi) {
    this.#core = core;
  }

  async of(id: string): Promise<Server[]> {
    const byPort = new Map((await this.#ofSession(id)).map(({ port, command }) => [port, { port, command }]));
    return [...byPort.values()].toSorted((a, b) => a.port - b.port);
  }

  async get(id: string, port: number): Promise<FoundServer> {
    const server = (await this.#ofSession(id)).find((one) => one.port === port);
    if (server) return server;
    throw new CodeTapError("not_found", `None of this session's processes listens on port ${port}.`);
  }

  /** Where a new connection goes. Once the session's server has left its port, another program may have taken it. */
  async hostOf(id: string, port: number, isNamed: boolean): Promise<string> {
    const { id: sessionId } = this.#core.records.get(id);
    const known = this.#found.find((one) => one.sessionId === sessionId && one.port === port && isAlive(one.pid));
    if (known && this.#core.clock.now() - this.#foundAt < FRESH_MS) return known.host;
    if (!isNamed) return (await this.get(id, port)).host;
    const listener = (await listListeners()).find((one) => one.port === port);
    if (listener?.pid !== process.pid) return listener?.host ?? EITHER;
    throw new CodeTapError("forbidden", `Port ${port} is CodeTap's own, so it has no preview.`);
  }

  /** It ends each server's whole process group, or a watcher such as nodemon would start the server again. */
  async stop(id: string, port?: number): Promise<void> {
    const servers = (await this.#ofSession(id)).filter((one) => port === undefined || one.port === port);
    await endGroups([...new Set(servers.map(({ group }) => group))]);
  }

  async #ofSession(id: string): Promise<FoundServer[]> {
    const { id: sessionId } = this.#core.records.get(id);
    // A scan that is under way may have begun before the server did.
    await this.#scan?.catch(() => undefined);
    const all = await (this.#scan ??= this.#look().finally(() => (this.#scan = undefined)));
    return all.filter((one) => one.sessionId === sessionId);
  }

  async #look(): Promise<FoundServer[]> {
    const listeners = (await listListeners()).filter(({ pid }) => pid !== process.pid);
    const keyOf = ({ pid, port }: Listener): string => `${pid} ${port}`;
    const hasNews = listeners.some((one) => this.#owners.get(keyOf(one)) === undefined);
    const processes = new Map((hasNews ? await listProcesses() : []).map((one) => [one.pid, one]));
    const owners = new Map<string, Owner | null | undefined>();
    for (const listener of listeners) {
      const known = this.#owners.get(keyOf(listener));
      owners.set(keyOf(listener), known === undefined ? await this.#ownerOf(listener.pid, processes) : known);
    }
    this.#owners = owners;
    this.#foundAt = this.#core.clock.now();
    return (this.#found = listeners.flatMap((one) => {
      const owner = owners.get(keyOf(one));
      return owner ? { ...one, ...owner } : [];
    }));
  }

  async #ownerOf(pid: number, processes: Map<number, ProcessInfo>): Promise<Owner | null | undefined> {
    const line: ProcessInfo[] = [];
    for (let one = processes.get(pid); one && one.pid !== process.pid; one = processes.get(one.parent)) line.push(one);
    const [own] = line;
    const agents = new Map(this.#core.lifecycle.all().map((live) => [live.pid, live.record.id]));
    // Agents put each command in a group of its own. Their own group has their own server, and their MCP servers.
    const spared = [process.pid, ...agents.keys()].map((one) => processes.get(one)?.group);
    if (!own || spared.includes(own.group)) return null;
    // A server that gives itself a title may lose its variables, but its parent has them.
    for (const one of line) {
      const sessionId = agents.get(one.pid) ?? (await variableOf(one.pid, SESSION_VARIABLE));
      if (sessionId && this.#isLaunching(sessionId)) return undefined;
      if (sessionId) return { sessionId, group: own.group, command: shorten(own.command) };
    }
    return null;
  }

  /** Its agent has a process, which is not known by its id yet. */
  #isLaunching(sessionId: string): boolean {
    const { lifecycle } = this.#core;
    return lifecycle.isLaunched(sessionId) && !lifecycle.get(sessionId);
  }
}

function shorten(command: string): string {
  return oneLine(
    command.replace(/(?<=^| )\/\S+/g, (path) => basename(path)),
    200,
  );
}
