// A spec is its folder. The database has only approved copies and results.
import fs from "node:fs";
import { join, parse } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ApprovedSpec, Spec, SpecDeletion, SpecFields, SpecSummary, SpecUpdateBody } from "../../protocol/spec.ts";
import { oneLine } from "../../protocol/text.ts";
import { placeBeside } from "./attachments.ts";
import type { NamedBytes } from "./attachments.ts";
import type { CheckOptions } from "./checks.ts";
import { ComponentContext } from "./context/context.ts";
import { deleteSpecFolder, planDeletion } from "./deletion.ts";
import { describeAttachments } from "./describe.ts";
import type { Describer } from "./describe.ts";
import { newSpecText, refuseProblems, withDescribed, withFields } from "./edits.ts";
import { setField } from "./front-matter.ts";
import { createSpecFolder, hashOf, readSpecFiles, updateSpecFolder, withUnixLines } from "./spec-folder.ts";
import type { SpecFiles } from "./spec-folder.ts";
import type { Shared } from "./specs.ts";
import { checkStatusChange, setStatus, writeStatusLine } from "./status.ts";
import {
  approvedCopy,
  byNumber,
  isWorkTreeOf,
  matchId,
  nextId,
  SPEC_FILE,
  specIdsIn,
  SPECS,
  specsFolder,
} from "./work-tree.ts";
import type { WorkTree } from "./work-tree.ts";

export type NewSpec = SpecFields & { files?: NamedBytes[]; id?: string };
export interface SpecUpdate extends Omit<SpecUpdateBody, "cwd" | "attachments"> {
  files?: NamedBytes[];
  /** Write the hints anew, though the attachments stay. */
  renewHints?: boolean;
}

const RETRY_MS = 3600_000;

/** The specs of one work tree. Each change does its slow work first, and then writes the files in one step. */
export class ProjectSpecs {
  readonly tree: WorkTree;
  readonly context: ComponentContext;
  readonly #shared: Shared;

  constructor(tree: WorkTree, shared: Shared) {
    this.tree = tree;
    this.context = new ComponentContext(tree.root, shared);
    this.#shared = shared;
  }

  list(): SpecSummary[] {
    return [...this.#folders()]
      .toSorted(([a], [b]) => byNumber(a, b))
      .map(([id, folder]) => this.#summary(id, readSpecFiles(folder)));
  }

  get(given: string): Spec {
    const { id, files } = this.#find(given);
    const { description, criteria, details } = files.document;
    const [approved, hash] = [this.#approval(id), hashOf(files)];
    return {
      ...this.#summary(id, files, hash),
      root: this.tree.root,
      projectPath: this.tree.projectPath,
      hash,
      text: files.text,
      description,
      criteria,
      details,
      attachments: files.attachments,
      approved: approved && { at: approved.at, hash: approved.hash, criteria: approved.criteria },
      check: this.#shared.checks.find(this.tree, id),
      landings: this.#shared.table.landings(this.tree.project, id),
      describing: this.#shared.describing.of(files.folder),
    };
  }

  async create(wanted: NewSpec): Promise<Spec> {
    const { created } = this.#shared;
    if (wanted.id === undefined) return this.get(await this.#create(wanted));
    const key = `${this.tree.root} ${wanted.id}`;
    const made = created.get(key) ?? this.#create(wanted);
    created.set(key, made);
    made.then(
      () => setTimeout(() => created.delete(key), RETRY_MS).unref(),
      () => created.delete(key),
    );
    return this.get(await made);
  }

  /** An edit leaves the approved copy as it is. An agent may not edit an approved spec at all. */
  async update(given: string, change: SpecUpdate, byAgent: boolean): Promise<Spec> {
    const { id, files: before } = this.#find(given);
    const { title, description, criteria, files = [], detach = [], status } = change;
    const touchesFiles = files.length > 0 || detach.length > 0 || change.renewHints === true;
    const edits = touchesFiles || [change.text, title, description, criteria].some((part) => part !== undefined);
    const allow = (): void => {
      if (edits && byAgent && this.#approval(id)) throw isApproved(id);
      if (status) checkStatusChange(this.#shared, this.tree, id, { status, byAgent });
    };
    allow();
    const seen = hashOf(before);
    const { hash = seen, replaces = before.text } = change;
    if (hash !== seen || withUnixLines(replaces) !== before.text) throw hasChanged(id, "make your edit again");
    if (edits && change.text === undefined) refuseProblems(before.document.problems, `Fix ${before.path} first`);
    const unknown = detach.find((name) => !before.attachments.some((file) => file.name === name));
    if (unknown)
      throw new CodeTapError(
        "not_found",
        `${id} has no attachment "${unknown}". \`codetap spec show ${id}\` lists them.`,
      );

    let text = edits
      ? withFields(withUnixLines(change.text ?? before.text), { title, description, criteria })
      : before.text;
    let added: NamedBytes[] = [];
    if (touchesFiles) {
      const kept = await this.context.recogniseStored(before.attachments.filter(({ name }) => !detach.includes(name)));
      const names = listFolder(before.folder).filter((name) => !detach.includes(name));
      const placed = placeBeside(await this.context.recognise(files), kept, names);
      text = await this.context.inject(text, [...kept, ...placed], change.renewHints);
      added = placed;
      const now = readSpecFiles(before.folder);
      if (now.text !== before.text || hashOf(now) !== seen) throw hasChanged(id, "make your edit again");
      allow();
    }
    if (edits) updateSpecFolder(before, text, added, detach);
    if (status) setStatus(this.#shared, this.tree, id, status);
    return this.get(id);
  }

  /** Only for the user. `hash` names what they saw. */
  approve(given: string, hash: string): Spec {
    const { id, files } = this.#find(given);
    const { title, criteria, problems } = files.document;
    if (hashOf(files) !== hash) throw hasChanged(id, "approve what it says now");
    refuseProblems(problems, `${files.path} cannot be approved`);
    const before = this.#approval(id);
    const status = before?.hash === hash || before?.status === "in progress" ? before.status : "approved";
    const root = join(files.folder, "../..");
    const text = setField(files.text, "status", "approved");
    const copy = { id, title, text, criteria, attachments: files.attachments, root, hash, at: Date.now(), status };
    this.#shared.table.save(this.tree, copy);
    writeStatusLine(this.tree, id, status);
    return this.get(id);
  }

  /** What deleting it would take away. */
  files(given: string): SpecDeletion {
    const { id, files } = this.#find(given);
    return planDeletion(id, files);
  }

  /** Only for the user. `hash` names the files that they saw. Its tasks go on, with their own copies. */
  async delete(given: string, hash: string): Promise<SpecDeletion> {
    const { checks, describing, table } = this.#shared;
    const plan = this.files(given);
    if (plan.hash !== hash) throw hasChanged(plan.id, "delete it if it should still go");
    deleteSpecFolder(plan.folder);
    table.forget(this.tree.project, plan.id);
    describing.forget(plan.folder);
    await checks.cancel(this.tree, plan.id);
    return plan;
  }

  /** Resolves once a check has begun. With a `signal` the caller waits, and gets a check of its own that has ended. */
  async check(given: string, options: CheckOptions): Promise<Spec> {
    const [{ checks, table }, { id }] = [this.#shared, this.#find(given)];
    if (!options.signal && checks.running(this.tree, id)) return this.get(id);
    while (checks.running(this.tree, id)) await checks.running(this.tree, id);
    const ended = checks.start(this.tree, approvedCopy(table, this.tree, id), options);
    if (options.signal) await ended;
    return this.get(id);
  }

  async cancelCheck(given: string): Promise<Spec> {
    const { id } = this.#find(given);
    await this.#shared.checks.cancel(this.tree, id);
    return this.get(id);
  }

  /** With a `signal` the caller waits for the end. A failure is kept in the spec's `describing`, and thrown to such a caller. */
  async describe(given: string, describer: Describer): Promise<Spec> {
    const [{ describing }, { id, files }] = [this.#shared, this.#find(given)];
    const pictures = files.attachments.filter(({ mediaType }) => mediaType !== "application/json");
    if (this.#approval(id)) throw isApproved(id);
    if (pictures.length === 0)
      throw new CodeTapError("conflict", `${id} has no picture or PDF to describe. Attach one first.`);
    if (describing.of(files.folder)?.state === "running")
      throw new CodeTapError("conflict", `An agent is describing ${id} already. Wait for it.`);
    refuseProblems(files.document.problems, `Fix ${files.path} first`);

    const ended = describing.track(files.folder, describer.adapter, async () => {
      const subject = { root: this.tree.root, text: files.text, attachments: pictures };
      const description = await describeAttachments(this.#shared.runs, subject, describer);
      const agent = this.#shared.displayName(description.adapter);
      // Read the file again, since it may have been edited during the turn.
      const text = withDescribed(readSpecFiles(files.folder).text, agent, description);
      await this.update(id, { text, renewHints: true }, true);
    });
    if (describer.signal) await ended;
    else ended.catch(() => undefined);
    return this.get(id);
  }

  async #create({ files = [], ...fields }: NewSpec): Promise<string> {
    const attachments = placeBeside(await this.context.recognise(files), [], []);
    const title =
      oneLine(fields.title ?? "", 200) || titleFrom(fields.description ?? "") || parse(attachments[0]?.name ?? "").name;
    if (!title)
      throw new CodeTapError("bad_request", "The spec is empty. Give it a title, a sentence or an attachment.");
    const text = await this.context.inject(newSpecText(title, fields), attachments);
    // Nothing is awaited from here on, so no other spec can take the number.
    const folder = specsFolder(this.tree.root);
    const { table } = this.#shared;
    const known = [...table.places(this.tree.project).map((place) => place.id), ...table.landed(this.tree.project)];
    const id = nextId(this.tree, known, title);
    createSpecFolder(join(folder, id), text, attachments);
    return id;
  }

  #summary(id: string, files: SpecFiles, hash?: string): SpecSummary {
    const { title, problems } = files.document;
    const approved = this.#approval(id);
    const { criteria } = approved ?? files.document;
    const outcomes = this.#shared.checks.find(this.tree, id)?.criteria.map(({ result }) => result?.outcome) ?? [];
    const counts = {
      criteria: criteria.length,
      commands: criteria.filter(({ command }) => command).length,
      passed: outcomes.filter((outcome) => outcome === "passed").length,
      failed: outcomes.filter((outcome) => outcome === "failed" || outcome === "timeout").length,
    };
    const edited = approved !== undefined && approved.hash !== (hash ?? hashOf(files));
    return { id, title: title || id, path: files.path, status: approved?.status ?? "draft", edited, problems, counts };
  }

  #approval(id: string): ApprovedSpec | undefined {
    return this.#shared.table.find(this.tree.project, id);
  }

  #find(given: string): { id: string; files: SpecFiles } {
    const folders = this.#folders();
    const id = matchId([...folders.keys()], given);
    return { id, files: readSpecFiles(folders.get(id) ?? "") };
  }

  /** An approved spec that is not committed yet is in no new worktree, so it is read where it was approved. */
  #folders(): Map<string, string> {
    const { root, project } = this.tree;
    const elsewhere = this.#shared.table
      .places(project)
      .filter((place) => place.root !== root && fs.existsSync(join(place.root, SPECS, place.id, SPEC_FILE)))
      .filter((place) => isWorkTreeOf(this.tree, place.root));
    const places = [...elsewhere, ...specIdsIn(root).map((id) => ({ id, root }))];
    return new Map(places.map((place) => [place.id, join(place.root, SPECS, place.id)]));
  }
}

/** Its first sentence. */
function titleFrom(description: string): string {
  const line = description.split(/[\r\n]/).find((one) => /[\p{L}\p{N}]/u.test(one)) ?? "";
  return oneLine(line.replace(/^[\s#>*-]+/, "").split(/[.!?](?:\s|$)|。/)[0] ?? "", 80);
}

function isApproved(id: string): CodeTapError {
  return new CodeTapError(
    "forbidden",
    `${id} is approved, so an agent may not change it. The user can edit it, or make it a draft again: \`codetap spec update ${id} --status draft\`.`,
  );
}

function hasChanged(id: string, then: string): CodeTapError {
  return new CodeTapError("conflict", `${id} has changed since it was shown. Look at it again, and ${then}.`);
}
