import type { InitializeRequest, McpServer } from "@agentclientprotocol/sdk";
import { randomHex } from "../../platform/secrets.ts";
import { VERSION } from "../../protocol/build.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Settings } from "../../protocol/session.ts";
import type { Launch } from "../adapter.ts";
import { readMcpAddress } from "../shared/mcp-address.ts";
import { MCP_SERVER, mcpCommand } from "../shared/mcp-script.ts";
import { AUTH_REQUIRED, isRefusal, NO_SUCH_METHOD, notAcp, notSignedIn, Refusal } from "./failures.ts";
import type { RelayLink } from "./link.ts";
import { changesFor } from "./options.ts";
import type { Profile } from "./profile.ts";
import type { LogReader, Purpose } from "./reader.ts";

const PROTOCOL_VERSION = 1;
/** A command such as `npx` may first have to install the agent. */
const PATIENCE_SECONDS = 90;

const GREETING: InitializeRequest = {
  protocolVersion: PROTOCOL_VERSION,
  clientInfo: { name: "codetap", title: "CodeTap", version: VERSION },
  clientCapabilities: { elicitation: { form: {} }, session: { notices: {} } },
};

/** The calls that make an agent ready and change its settings. What they bring about is read from the log. */
export class AcpClient {
  readonly #profile: Profile;
  readonly #launch: Launch;
  readonly #link: RelayLink;
  readonly #reader: LogReader;

  constructor(profile: Profile, launch: Launch, link: RelayLink, reader: LogReader) {
    this.#profile = profile;
    this.#launch = launch;
    this.#link = link;
    this.#reader = reader;
  }

  /** Takes the steps that are left, also after an earlier daemon. `resume` is the agent's id of a conversation. */
  async makeReady(resume: string | undefined): Promise<void> {
    const reader = this.#reader;
    if (!(await this.#link.until(() => reader.calls.size === 0, PATIENCE_SECONDS * 1000))) throw this.#silence();
    if (!reader.memory.agent) await this.#greet();
    if (!reader.memory.sessionId) await this.open(this.#launch.settings, resume);
    const { effort, ...wanted } = reader.memory.pending ?? {};
    await this.set(wanted);
    // Not every model has efforts, and the session shows the one that is in force.
    await this.set({ effort }).catch(() => undefined);
    reader.memory.pending = undefined;
    this.keep();
  }

  async open(settings: Settings, resume?: string): Promise<void> {
    const { displayName } = this.#profile;
    const { agent } = this.#reader.memory;
    const mcpServers = this.#profile.hasMcpInArgs ? [] : [this.#mcpServer()];
    const params = { cwd: this.#launch.cwd, mcpServers, sessionId: resume };
    const open = (method: string): Promise<void> =>
      this.#call(method, params, { to: "open", sessionId: resume, settings });
    const { loadSession, sessionCapabilities } = agent?.agentCapabilities ?? {};
    try {
      if (!resume) await open("session/new");
      else if (!sessionCapabilities?.resume && !loadSession) throw new Error("It has no way to.");
      // `session/load` replays the whole past, so `session/resume` is better. But some agents offer that without having it.
      else if (!sessionCapabilities?.resume) await open("session/load");
      else
        await open("session/resume").catch((error: unknown) =>
          loadSession && isRefusal(error, NO_SUCH_METHOD) ? open("session/load") : Promise.reject(error),
        );
    } catch (error) {
      const ways = agent?.authMethods?.map(({ name, description }) => description ?? name) ?? [];
      if (isRefusal(error, AUTH_REQUIRED)) throw new CodeTapError("not_signed_in", notSignedIn(this.#profile, ways));
      if (!resume) throw error;
      const cause = `${displayName} cannot go on with that conversation. ${messageOf(error).replace(/\.?$/, ".")}`;
      throw new CodeTapError("agent_failed", `${cause} Begin a new session, or move this one to another agent.`);
    }
    if (!this.#reader.memory.sessionId) throw this.#notAcp("gave its conversation no id");
  }

  /** The mode is set first, so that it holds whatever else fails. The model comes before the effort, which depends on it. */
  async set(settings: Settings): Promise<void> {
    const reader = this.#reader;
    for (const key of ["permissionMode", "model", "effort"] as const) {
      const wanted = settings[key];
      for (const { option, value } of wanted ? changesFor(this.#profile, reader.memory.options, key, wanted) : []) {
        const { id, setBy } = option;
        const { sessionId, options } = reader.memory;
        // The change before it may have made this one.
        if (options.some((now) => now.id === id && now.current === value && now.values.length > 0)) continue;
        const params = setBy ? { sessionId, [setBy.field]: value } : { sessionId, configId: id, value };
        await this.#call(setBy?.method ?? "session/set_config_option", params, { to: "set", id, value }).catch(
          (error: unknown) => {
            if (!isRefusal(error, NO_SUCH_METHOD)) throw error;
            throw new CodeTapError("unsupported", `${this.#profile.displayName} has no choice of ${id}. Leave it out.`);
          },
        );
      }
    }
  }

  /** Lets the relay forget all that has been read. Call it only once the core has stored that. */
  keep(): void {
    const { memory, calls, cards } = this.#reader;
    if (calls.size + cards.size === 0) this.#link.order({ type: "keep", upTo: this.#link.last, memory });
  }

  #mcpServer(): McpServer {
    const { folder } = this.#launch;
    const address = this.#reader.memory.agent?.agentCapabilities?.mcpCapabilities?.http && readMcpAddress(folder);
    if (!address) return { name: MCP_SERVER, ...mcpCommand(folder), env: [] };
    const headers = Object.entries(address.headers).map(([name, value]) => ({ name, value }));
    return { type: "http", name: MCP_SERVER, url: address.url, headers };
  }

  async #greet(): Promise<void> {
    await this.#call("initialize", GREETING, { to: "greet" }).catch((error: unknown) => {
      throw error instanceof Refusal ? this.#notAcp(`answered the first call with "${error.error.message}"`) : error;
    });
    const version = this.#reader.memory.agent?.protocolVersion;
    if (version === undefined) throw this.#notAcp("answered in another protocol");
    if (version === PROTOCOL_VERSION) return;
    const cause = `${this.#profile.displayName} speaks version ${version} of ACP, and CodeTap version ${PROTOCOL_VERSION}`;
    throw new CodeTapError("unsupported", `${cause}. Upgrade the older of the two.`);
  }

  async #call(method: string, params: unknown, note: Purpose): Promise<void> {
    const key = randomHex(8);
    this.#link.order({ type: "call", key, method, params, note });
    const reply = await this.#link.until(
      (entry) => entry?.type === "replied" && entry.key === key && entry,
      PATIENCE_SECONDS * 1000,
    );
    if (!reply) throw this.#silence();
    if (reply.error) throw new Refusal(this.#profile, reply.error);
  }

  #silence(): CodeTapError {
    const what = `did not answer in ${PATIENCE_SECONDS} seconds`;
    if (!this.#reader.memory.agent) return this.#notAcp(what);
    return new CodeTapError(
      "timeout",
      `${this.#profile.displayName} ${what}. Try again, or run it by hand to see why.`,
    );
  }

  #notAcp(what: string): CodeTapError {
    return new CodeTapError("agent_failed", notAcp(this.#profile, what, this.#reader.noise));
  }
}
