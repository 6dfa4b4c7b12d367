import { relative } from "node:path";
import type { CheckedCriterion } from "../../../protocol/check.ts";
import { criteriaOf, describeCounts, describeLanding, describeResult } from "../../../protocol/spec-text.ts";
import type { Spec, SpecDeletion, SpecSummary } from "../../../protocol/spec.ts";
import { oneLine, plainText, revealControls } from "../../../protocol/text.ts";
import { currentFolder } from "../folder.ts";
import { indent, style, table } from "../output.ts";

const SHOWN_LINES = 40;
const EDITED = "The file has changed since its approval. The approved commands are still the ones that run.";

export function renderSpecs(specs: SpecSummary[]): string {
  if (specs.length === 0)
    return 'This project has no specs. Write one: codetap spec new "What you want" --attach design.png';
  const rows = specs.map((spec) => [
    oneLine(spec.id, 60),
    statusOf(spec),
    describeCounts(spec),
    oneLine(spec.title, 60),
  ]);
  const problems = specs.flatMap(({ path, problems: all }) =>
    all.map(({ line, message }) => plainText(`${shortPath(path)}:${line}: ${message}`)),
  );
  return paragraphs(table(rows), style("red", problems.join("\n")));
}

export function renderSpec(spec: Spec): string {
  const { edited } = spec;
  const { counting, differs } = criteriaOf(spec);
  return paragraphs(
    `${style("bold", plainText(spec.title))}\n${plainText(shortPath(spec.path))} · ${statusOf(spec)}`,
    plainText(spec.description),
    edited && style("yellow", EDITED),
    renderCriteria(differs ? "Approved criteria" : "Acceptance criteria", counting),
    differs && renderCriteria("In the file now", spec.criteria),
    landingsOf(spec),
    attachmentsOf(spec),
    plainText(spec.details),
  );
}

export function renderSaved(spec: Spec): string {
  const next = !spec.approved || spec.edited ? `Read it, then: codetap spec approve ${plainText(spec.id)}` : "";
  const head = `${plainText(shortPath(spec.path))} · ${statusOf(spec)} · ${describeCounts(spec)}`;
  return [head, attachmentsOf(spec), next].filter(Boolean).join("\n");
}

/** All that approving allows, with nothing cut or hidden. */
export function renderApproval(spec: Spec): string {
  const hasCommands = spec.criteria.some(({ command }) => command);
  return paragraphs(
    `${style("bold", plainText(spec.title))} (${plainText(shortPath(spec.path))})`,
    renderCriteria("Acceptance criteria", spec.criteria),
    hasCommands
      ? "Once approved, these commands can run as you, in this project and its worktrees, when you or an agent checks it."
      : "It has no commands, so a check will prove nothing.",
  );
}

export function renderDeletion({ folder, files }: SpecDeletion): string {
  const head = `This deletes ${revealControls(shortPath(folder) || folder)}, with the spec's approval and results:`;
  return `${head}\n${indent(files.map(revealControls).join("\n"))}`;
}

export function renderCheck(spec: Spec): string {
  const summary = spec.check?.state === "cancelled" ? "The check was stopped." : `${describeCounts(spec)}.`;
  return paragraphs(
    spec.edited && style("yellow", EDITED),
    renderCriteria(plainText(spec.title), spec.check?.criteria ?? []),
    summary,
  );
}

function renderCriteria(heading: string, criteria: CheckedCriterion[]): string {
  const rows = criteria.map(({ text, command, result }) => {
    const hasPassed = result?.outcome === "passed";
    const mark = result ? style(hasPassed ? "green" : "red", hasPassed ? "✓" : "✗") : "-";
    const output = result && !hasPassed && result.output.trimEnd().split("\n").slice(-SHOWN_LINES).join("\n");
    const below = [
      command && revealControls(command).replace(/^/gm, "$ "),
      result && style("dim", describeResult(result)),
      output && indent(plainText(output)),
    ];
    return [`${mark} ${revealControls(text)}`, ...below.flatMap((line) => (line ? [indent(line)] : []))].join("\n");
  });
  return `${style("bold", heading)}\n${rows.join("\n") || "None yet."}`;
}

function statusOf({ status, edited, problems }: SpecSummary): string {
  return problems.length > 0 ? `${status}, broken` : edited ? `${status}, edited since` : status;
}

function landingsOf({ landings = [] }: Spec): string {
  const rows = landings.map((landing) => [landing.taskId, describeLanding(landing), oneLine(landing.title, 60)]);
  return rows.length > 0 ? `${style("bold", "Landed")}\n${table(rows)}` : "";
}

function attachmentsOf({ attachments }: Spec): string {
  return attachments.length > 0 ? plainText(`Attachments: ${attachments.map(({ name }) => name).join(", ")}`) : "";
}

function shortPath(path: string): string {
  return relative(currentFolder(), path);
}

function paragraphs(...parts: (string | false)[]): string {
  return parts.filter((part) => part && plainText(part)).join("\n\n");
}
