import { isDeepStrictEqual } from "node:util";
import { Alarm } from "../../platform/async.ts";
import { parseJson } from "../../platform/files.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { Answer } from "../../protocol/request.ts";
import type { AgentRequest, DriverContext, HookCall } from "../adapter.ts";
import type { OpenCall } from "../conversation/format.ts";
import { alreadyAnswered } from "../shared/requests.ts";
import { hookReply, PermissionHook, readPermission } from "./permission.ts";
import type { Permission } from "./permission.ts";
import { describeClaudeTool } from "./tools.ts";

interface Held extends Permission {
  hook: PermissionHook;
  since: number;
  /** Claude has been seen waiting since the hook came, so an end of waiting means the desk answered. */
  sawWaiting: boolean;
  /** The transcript's call, once it is there. */
  callId?: string;
  reply(text?: string): void;
}

/** The session file may still speak of the dialog before this one. */
const GRACE_MS = 400;

/** `PermissionRequest` hooks that wait for an answer. Claude does not say when the desk says yes, so this works it out. */
export class HeldHooks {
  readonly #context: DriverContext;
  readonly #refresh: () => void;
  readonly #alarm: Alarm;
  readonly #held = new Map<string, Held>();
  /** The newest requests of subagents, for when their dialogs are left to the desk. */
  subagentCalls: Permission["request"][] = [];

  /** `refresh` reads the session file afresh and calls `requests`. */
  constructor(context: DriverContext, refresh: () => void) {
    this.#context = context;
    this.#refresh = refresh;
    this.#alarm = new Alarm(refresh);
  }

  hold(call: HookCall): Promise<string | undefined> | undefined {
    const hook = PermissionHook.safeParse(parseJson(call.body)).data;
    const key = call.id ?? randomHex(8);
    if (!hook || this.#held.has(key)) return undefined;
    // While the daemon was down, the desk may have answered and the call ended.
    if (call.isRetry && !this.#findCall(hook, this.#openCalls())) return undefined;
    return new Promise((resolve) => {
      const reply = (text?: string): void => {
        this.#held.delete(key);
        resolve(text);
      };
      const since = call.isRetry ? -Infinity : performance.now();
      const permission = readPermission(hook);
      if (hook.agent_id) this.subagentCalls = [...this.subagentCalls.slice(-19), permission.request];
      this.#held.set(key, { ...permission, hook, since, sawWaiting: call.isRetry, reply });
      call.signal.addEventListener("abort", () => {
        reply();
        this.#refresh();
      });
      this.#refresh();
    });
  }

  /** Lets go of the hooks that were answered at the desk, and gives the rest. */
  requests(waiting: boolean | undefined): AgentRequest[] {
    const calls = this.#held.size > 0 ? this.#openCalls() : [];
    for (const held of this.#held.values()) if (this.#isOver(held, waiting, calls)) held.reply();
    return [...this.#held].map(([key, held]) => ({
      ...held.request,
      key,
      answer: async (answer) => this.#answer(key, answer),
    }));
  }

  release(): void {
    this.#alarm.stop();
  }

  #isOver(held: Held, waiting: boolean | undefined, calls: OpenCall[]): boolean {
    // A subagent's dialog stays hidden while its hook is held, so someone at the desk must get it back.
    if (held.hook.agent_id) return this.#context.terminal?.attached ?? true;
    held.callId ??= this.#findCall(held.hook, calls)?.id;
    if (held.callId && !calls.some(({ id }) => id === held.callId)) return true;
    held.sawWaiting ||= waiting === true;
    if (!held.sawWaiting || waiting !== false) return false;
    const left = held.since + GRACE_MS - performance.now();
    if (left > 0) this.#alarm.set(left + 1);
    return left <= 0;
  }

  #answer(key: string, answer: Answer): void {
    this.#refresh();
    const held = this.#held.get(key);
    if (!held) throw alreadyAnswered();
    held.reply(hookReply(held.decide(answer)));
    this.#refresh();
  }

  #openCalls(): OpenCall[] {
    return this.#context.conversation()?.openCalls() ?? [];
  }

  /** The hook has no call id, and Claude may have filled in defaults, so compare what the call does. */
  #findCall(hook: PermissionHook, calls: OpenCall[]): OpenCall | undefined {
    const taken = new Set([...this.#held.values()].map((held) => held.callId));
    const free = calls.filter(({ id, name }) => name === hook.tool_name && !taken.has(id));
    const { summary } = describeClaudeTool(hook.tool_name, hook.tool_input);
    return (
      free.find(({ input }) => isDeepStrictEqual(input, hook.tool_input)) ??
      free.find(({ name, input }) => describeClaudeTool(name, input).summary === summary) ??
      (hook.tool_name === "Bash" ? undefined : free[0])
    );
  }
}
