import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { Choices } from "../../protocol/session.ts";
import type { Driver, DriverContext, HookCall } from "../adapter.ts";
import type { GuestSupport } from "../facets.ts";
import { notOurTerminal } from "../shared/requests.ts";
import { addHooks, guestCommand, removeHooks } from "../shared/settings-hooks.ts";
import { hookEntry } from "./extension.ts";
import { CommonHook, NotificationHook, ToolHook } from "./hooks.ts";
import { settingsPath } from "./paths.ts";
import { describeGeminiTool } from "./tools.ts";

const EVENTS = ["SessionStart", "BeforeAgent", "AfterAgent", "Notification", "AfterTool"];
/** Gemini runs no hook in a folder that it does not trust, so it is not seen there. */
export const geminiGuests: GuestSupport = {
  install({ env, folder }) {
    addHooks(
      settingsPath(env),
      folder,
      Object.fromEntries(EVENTS.map((name) => [name, [hookEntry(guestCommand(folder, name))]])),
    );
    return `Added hooks to ${settingsPath(env)}. Its requests show from afar, but only its terminal can answer them.`;
  },
  uninstall: ({ env, folder }) => removeHooks(settingsPath(env), folder),
  identify(body) {
    const hook = CommonHook.safeParse(parseJson(body)).data;
    return hook && { conversationId: hook.session_id, cwd: hook.cwd, path: hook.transcript_path };
  },
  drive: (context) => new GuestDriver(context),
};

/** `subject` is the command or the file's name, by which the call's end is known. */
const Turn = z.object({
  started: z.number(),
  asked: z.array(z.object({ key: z.string(), text: z.string().optional(), subject: z.string().optional() })),
});

/** Without its screen, hooks open a turn or a request; the file closes those that no hook closes. */
class GuestDriver implements Driver {
  readonly takesMessages = false;
  readonly #context: DriverContext;
  #turn: z.infer<typeof Turn> | undefined;

  constructor(context: DriverContext) {
    this.#context = context;
    // With no call open, the turn may have ended while the daemon was down.
    if (context.conversation()?.openCalls().length) this.#turn = Turn.safeParse(context.memory).data;
  }

  refresh(): void {
    const last = this.#context.conversation()?.newestPage(1).items[0];
    // An interrupt and a denial end in a notice and fire no hook.
    const isNews = (last?.at ?? 0) >= (this.#turn?.started ?? Infinity);
    if (isNews && last?.kind === "notice") this.#setTurn(undefined);
    const title = "Gemini CLI waits for an answer at its own terminal";
    const requests = (this.#turn?.asked ?? []).map(({ key, text }) => ({
      key,
      kind: "dialog" as const,
      title,
      text,
      options: [],
      answer: refuse,
    }));
    this.#context.emit({ type: "state", activity: this.#turn ? "busy" : "idle", requests });
  }

  hook({ name, body }: HookCall): undefined {
    const payload = parseJson(body);
    const hook = CommonHook.safeParse(payload).data;
    if (!hook) return;
    this.#context.emit({ type: "conversation", id: hook.session_id, path: hook.transcript_path || undefined });
    const { started = Date.now(), asked = [] } = this.#turn ?? {};
    const details = NotificationHook.safeParse(payload).data?.details;
    const ended = name === "AfterTool" && ToolHook.safeParse(payload).data;
    if (name === "BeforeAgent") this.#setTurn({ started: Date.now(), asked: [] });
    if (name === "AfterAgent") this.#setTurn(undefined);
    if (details) {
      const { command, fileName, fileDiff, title } = details;
      this.#setTurn({
        started,
        asked: [...asked, { key: randomHex(8), text: command ?? fileDiff ?? title, subject: command ?? fileName }],
      });
    }
    if (ended) {
      const { input, summary } = describeGeminiTool(ended.tool_name, ended.tool_input);
      this.#setTurn({
        started,
        asked: asked.filter(({ subject }) => subject && subject !== input && !summary.endsWith(subject)),
      });
    }
    this.refresh();
  }

  send = refuse;
  interrupt = refuse;
  configure = refuse;

  async choices(): Promise<Choices> {
    return { models: [], modes: [], commands: [] };
  }

  release(): void {}

  #setTurn(turn: z.infer<typeof Turn> | undefined): void {
    this.#turn = turn;
    this.#context.remember(turn ?? null);
  }
}

function refuse(): Promise<never> {
  return Promise.reject(notOurTerminal());
}
