import { once } from "node:events";
import { z } from "zod";
import { literal } from "../../agents/shared/composer.ts";
import { untrustedFolder } from "../../agents/shared/failures.ts";
import {
  asFirstPrompt,
  type CoreApi,
  inHomeOf,
  type Planned,
  readMessage,
  type SessionRecord,
  staysReadOnly,
} from "../../core/api.ts";
import { realFolder } from "../../platform/folders.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { RunBody } from "../../protocol/run.ts";
import { ToolInfo } from "../../protocol/tools.ts";
import { addToNote } from "../../protocol/upload-rules.ts";
import type { OpenTurns } from "./open-turns.ts";
import { Deadline, type FirstTry, type Run } from "./run.ts";
import { refuseChanges, settingsOf } from "./settings.ts";
import { findTarget, nameAlias, wantedAdapter } from "./target.ts";

/** What a daemon that takes over must know of a headless turn. */
export const Memory = z.object({
  runId: z.string(),
  parentId: z.string().optional(),
  tools: z.array(ToolInfo),
  deadline: Deadline.optional(),
  began: z.object({ at: z.number(), isNew: z.boolean(), hadTurns: z.boolean() }),
  firstTry: z.custom<FirstTry>().optional(),
  isTry: z.boolean().optional(),
});

/** Finds or makes a run's session, and begins its turn: as a message if the session is live, else with a launch. */
export class Starter {
  readonly #core: CoreApi;
  readonly #turns: OpenTurns;

  constructor(core: CoreApi, turns: OpenTurns) {
    this.#core = core;
    this.#turns = turns;
  }

  start(run: Run, body: RunBody): Promise<void> {
    return body.rejoin ? this.#rejoin(run, body, body.rejoin.sessionId) : this.#begin(run, body);
  }

  async #begin(run: Run, given: RunBody): Promise<void> {
    const { locks } = this.#core;
    const { text } = readMessage({ text: given.prompt, as: "text" }, !run.parentId);
    const body = { ...given, prompt: text, cwd: realFolder(given.cwd) };
    const aborted = once(run.signal, "abort");
    for (;;) {
      // Two first runs of one name must not begin two conversations.
      const holder = await locks.withLock(`run ${body.cwd} ${body.name ?? body.id}`, () => {
        const { id } = findTarget(this.#core, body, run.parentId) ?? {};
        return id ? locks.withLock(id, () => this.#goOn(run, body, id)) : this.#beginNew(run, body);
      });
      if (!holder) return;
      await Promise.race([this.#turns.blocking(holder, run), aborted]);
    }
  }

  async #beginNew(run: Run, body: RunBody): Promise<void> {
    const { creation, records, locks } = this.#core;
    const wish = { ...body, adapter: wantedAdapter(this.#core, body)?.id };
    const planned = await creation.plan(wish, run.parentId, {
      firstPrompt: asFirstPrompt(body.prompt),
      isScripted: true,
    });
    const { record, found } = planned;
    // A headless turn's arguments are not kept for the session, since the agent's terminal UI may not take them.
    if (found.adapter.headless) record.agentArgs = [];
    const alias = body.name ? nameAlias(record.adapter, body, run.parentId) : undefined;
    const note =
      alias &&
      records.table.find(alias) &&
      `The agent has deleted the conversation named "${body.name}", so a new one begins.`;
    this.#checkWanted(run);
    await locks.withLock(record.id, async () => {
      creation.create(record, { alias });
      await this.#launch(run, body, planned, { isNew: true, note: note || undefined }).catch((error: unknown) => {
        records.remove(record.id);
        throw error;
      });
    });
  }

  /** Call it under the session's lock. Resolves with the session's id if another run holds it, which must end first. */
  async #goOn(run: Run, body: RunBody, id: string): Promise<string | void> {
    const { records, lifecycle, creation } = this.#core;
    this.#checkWanted(run);
    const record = records.table.find(id);
    if (!record || this.#turns.blocking(id, run)) return id;
    if (record.reviewOf && (body.permissionMode || body.tools?.length || body.agentArgs?.length)) throw staysReadOnly();
    const live = await lifecycle.retake(id);
    if (live && run.firstTry && live.record.openedFor === run.firstTry.id) {
      // It was left open for this try, since some agents cannot resume.
      live.record.openedFor = run.id;
      records.table.save(live.record);
      this.#turns.lend(run, id, toolsFor(live.record, body));
      this.#turns.holdUntil(id, run.ended);
      return this.#turns.sendTo(live.record, run, body.prompt);
    }
    if (live) {
      refuseChanges(live, body);
      return this.#turns.sendTo(live.record, run, body.prompt);
    }
    Object.assign(record, { cwd: realFolder(record.cwd), trust: record.trust || body.trust === true });
    const planned = await creation.planAgain(record, {
      caller: run.parentId ? undefined : body.env,
      force: body.force,
    });
    record.chosen = settingsOf(this.#core, planned.found.adapter, record, body, run.parentId);
    record.firstPrompt ??= asFirstPrompt(body.prompt);
    this.#checkWanted(run);
    await this.#launch(run, body, planned, { isNew: false });
  }

  /** Call it under the session's lock. */
  async #launch(
    run: Run,
    body: RunBody,
    planned: Planned,
    { isNew, note }: { isNew: boolean; note?: string },
  ): Promise<void> {
    const { lifecycle, clock } = this.#core;
    const { record, found, resume } = planned;
    const tools = toolsFor(record, body);
    this.#turns.lend(run, record.id, tools);
    const { headless } = found.adapter;
    if (!headless) {
      const { trust, displayName } = found.adapter;
      // Nobody is there to be asked.
      if (
        trust &&
        !record.trust &&
        !(await trust.has({ cwd: record.cwd, env: inHomeOf(found.adapter, record, planned.env) }))
      )
        throw untrustedFolder(displayName, record.cwd);
      record.openedFor = run.id;
      const announcement = (await lifecycle.launch(planned)) ?? note;
      this.#turns.holdUntil(record.id, run.ended);
      return this.#turns.sendTo(record, run, body.prompt, announcement);
    }
    const { id: runId, parentId, deadline, firstTry } = run;
    const pending = this.#core.notes.pending(record.id);
    const began = { at: clock.now(), isNew, hadTurns: resume !== undefined };
    const isTry = body.schema !== undefined;
    const memory: z.infer<typeof Memory> = { runId, parentId, tools, deadline, began, firstTry, isTry };
    await lifecycle.launch(planned, {
      plan: (launch) =>
        headless.prepare({ ...launch, extraArgs: [...launch.extraArgs, ...(body.agentArgs ?? [])] }, body.schema),
      input: addToNote(literal(body.prompt, !run.parentId), pending?.text),
      memory,
      drive: (context) => this.#turns.drive(run, context, { ...began, prompt: body.prompt }, note),
    });
    pending?.told();
  }

  /**
   * Rejoins a run after a restart. A headless turn would have been taken over, so this turn is in a live session, or is
   * gone.
   */
  async #rejoin(run: Run, body: RunBody, sessionId: string): Promise<void> {
    const { records, outbox } = this.#core;
    const record = records.table.find(sessionId);
    const mayReach = !run.parentId || record?.parentId === run.parentId;
    if (record && mayReach && outbox.find(record.id, run.id)) return this.#turns.sendTo(record, run, body.prompt);
    throw new CodeTapError(
      "offline",
      `The turn ended while CodeTap was away. \`codetap show ${sessionId.slice(0, 8)}\` has what it did.`,
    );
  }

  #checkWanted(run: Run): void {
    if (run.stopReason) throw run.stopReason;
    if (this.#turns.isReleased)
      throw new CodeTapError("offline", "CodeTap stopped before the turn began. Run it again.");
  }
}

/** In plan mode an agent may refuse every tool that is not read-only, but these were lent for this very turn. */
function toolsFor({ chosen }: SessionRecord, { tools = [] }: RunBody): ToolInfo[] {
  return chosen.permissionMode === "plan" ? tools.map((tool) => ({ ...tool, readOnly: true })) : tools;
}
