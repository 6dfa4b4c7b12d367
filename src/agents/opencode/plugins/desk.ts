// Runs inside OpenCode's terminal UI. The UI keeps the model, the effort and the agent to itself, and tells nobody which
// conversation it shows. This reports them, and sets those that were chosen on the phone.
import fs from "node:fs";
import { createElement, insert, setProp } from "@opentui/solid";
import { createEffect, createSignal, getOwner, untrack } from "solid-js";
import {
  type Choice,
  type DeskState,
  PLAN_AGENT,
  type ModelId,
  readExchange,
  splitModel,
  writeExchange,
} from "../exchange.ts";

type Pending = { sessionID: string };
type RequestKind = "permission" | "question";

interface Api {
  route: { current: { name: string; params?: { sessionID?: string } } };
  slots: { register(plugin: { slots: Record<string, () => unknown> }): void };
  theme: { current: { textMuted: unknown } };
  client: Record<RequestKind, { list(): Promise<{ data?: Pending[] }> }>;
}

/** Three stores of the UI, which its API for plugins leaves out. */
interface Local {
  agent: { current(): { name: string } | undefined; set(name: string): void };
  model: {
    ready: boolean;
    current(): ModelId | undefined;
    set(model: ModelId): void;
    variant: { current(): string | undefined; set(name: string | undefined): void };
  };
}
interface Sync {
  session: { sync(id: string): Promise<void> };
  set(kind: RequestKind, sessionId: string, requests: Pending[]): void;
}
interface Composer {
  current?: { current: { input: string } };
}

const BACKSTOP_MS = 1000;

function tui(api: Api, { folder }: { folder: string }): void {
  const [mode, setMode] = createSignal(readExchange(folder, "mode"));
  const [serial, setSerial] = createSignal<number | undefined>(undefined);
  const sessionId = (): string | undefined => api.route.current.params?.sessionID;
  let local: Local | undefined;
  let started: Promise<void> | undefined;
  let composedIn: string | undefined;

  const choice = (): Choice | undefined => {
    const model = local?.model.current();
    const name = model && `${model.providerID}/${model.modelID}`;
    return local && { agent: local.agent.current()?.name, model: name, variant: local.model.variant.current() };
  };

  /** Each agent has a model of its own, and each model an effort, so the order matters. */
  const choose = ({ agent, model, variant }: Choice): void => {
    if (agent) local?.agent.set(agent);
    if (model) local?.model.set(splitModel(model));
    if ((model || variant) && variant !== local?.model.variant.current()) local?.model.variant.set(variant);
  };

  const obey = (): void => {
    const wanted = readExchange(folder, "wanted");
    setMode(readExchange(folder, "mode"));
    if (wanted && wanted.serial !== serial()) choose(wanted);
    setSerial(wanted?.serial ?? 0);
  };

  const start = async (sync: Sync | undefined): Promise<void> => {
    // The UI takes the settings of a conversation's last prompt as it loads that, and ours must come after.
    const id = sessionId();
    if (id) await sync?.session.sync(id).catch(() => undefined);
    while (local && !local.model.ready) await new Promise((resolve) => setTimeout(resolve, 10));
    obey();
    fs.watch(folder, (_event, name) => /wanted|mode/.test(name ?? "") && obey()).unref();
    setInterval(obey, BACKSTOP_MS).unref();
    // By itself it shows only the requests that come after it has started.
    for (const kind of ["permission", "question"] as const) {
      const { data = [] } = await api.client[kind].list();
      for (const { sessionID } of data)
        sync?.set(
          kind,
          sessionID,
          data.filter((one) => one.sessionID === sessionID),
        );
    }
  };

  let unsaid: DeskState | undefined;
  /** One change is several steps, and only the last is reported. */
  const report = (state: DeskState): void => {
    if (!unsaid)
      setTimeout(() => {
        try {
          if (unsaid && JSON.stringify(unsaid) !== JSON.stringify(readExchange(folder, "desk")))
            writeExchange(folder, "desk", unsaid);
        } catch {
          // The launch has ended, or the disk is full. Neither may end the UI.
        }
        unsaid = undefined;
      });
    unsaid = state;
  };

  api.slots.register({
    slots: {
      app() {
        const context = getOwner()?.context ?? {};
        const stores = Object.getOwnPropertySymbols(context).map((key) => context[key]);
        const withKeys = (pattern: RegExp): unknown =>
          stores.find((one) => pattern.test(Object.keys(one ?? {}).join()));
        local = withKeys(/^model,agent\b/) as Local | undefined;
        const composer = withKeys(/^current,set$/) as Composer | undefined;
        createEffect(() => {
          const [now, isAtHome] = [serial(), api.route.current.name === "home"];
          const hasDraft = Boolean(composer?.current?.current.input);
          if (now !== undefined) report({ serial: now, sessionId: sessionId(), isAtHome, hasDraft, choice: choice() });
        });
        // The UI may draw this slot again at any time.
        started ??= untrack(() =>
          start(withKeys(/^data,set,.*\bsession\b/) as Sync | undefined).catch(() => undefined),
        );
        return null;
      },

      session_prompt_right() {
        // The composer is made anew after each request, and would go back to the settings of the last prompt.
        const [id, before] = untrack(() => [sessionId(), serial() === undefined ? undefined : choice()] as const);
        if (before && id === composedIn) queueMicrotask(() => choose(before));
        composedIn = id;
        const label = createElement("text");
        setProp(
          label,
          "fg",
          untrack(() => api.theme.current.textMuted),
        );
        insert(label, () => (choice()?.agent === PLAN_AGENT || !mode() ? "" : `CodeTap: ${mode()}`));
        return label;
      },
    },
  });
}

export default { id: "codetap", tui };
