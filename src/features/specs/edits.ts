// Each edit changes one part of a spec's text, and leaves the rest as its author wrote it.
import { isDeepStrictEqual } from "node:util";
import type { Criterion } from "../../protocol/check.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { SpecFields, SpecProblem } from "../../protocol/spec.ts";
import { plainText } from "../../protocol/text.ts";
import { rewriteCriteria } from "./criteria-edits.ts";
import { tidyCriteria, writeCriterion } from "./criteria.ts";
import type { Span } from "./criteria.ts";
import type { Description } from "./describe.ts";
import { CRITERIA_HEADING, parseSpec } from "./document.ts";
import type { BlockName } from "./document.ts";
import { setField } from "./front-matter.ts";
import { blockQuote, singleLine } from "./markdown.ts";

/** A description may bring a section of criteria with it. */
export function newSpecText(title: string, { description, criteria = [] }: SpecFields): string {
  const text = withDescription(setField(setField("", "title", title), "status", "draft"), description ?? "");
  const own = parseSpec(text);
  const headed = own.spans.criteria ? text : splice(text, [text.length, text.length], CRITERIA_HEADING);
  return withFields(headed, { criteria: [...own.criteria, ...criteria] });
}

export function withFields(original: string, { title, description, criteria }: SpecFields): string {
  let text = original;
  if (title !== undefined) text = withTitle(text, singleLine(title));
  if (description !== undefined) text = withDescription(text, description);
  refuseProblems(parseSpec(text).problems, "That text would break the spec");
  return criteria ? withCriteria(text, tidyCriteria(criteria)) : text;
}

/** The drafted criteria come after those that are there. */
export function withDescribed(
  text: string,
  agent: string,
  { text: words, criteria }: Omit<Description, "adapter">,
): string {
  const own = parseSpec(text).criteria;
  const fresh = tidyCriteria(criteria).filter((drafted) => !own.some((known) => known.text === drafted.text));
  const block = `## What the pictures show\n\nAs ${agent} sees them:\n\n${blockQuote(words)}`;
  return withBlock(withFields(text, { criteria: [...own, ...fresh] }), "described", block);
}

/** With no content, the block goes. */
export function withBlock(text: string, name: BlockName, content: string): string {
  const block = `<!-- codetap:${name} (written anew each time; keep your own words outside) -->\n\n${content}\n\n<!-- /codetap:${name} -->`;
  const { spans } = parseSpec(text);
  if (!content && !spans[name]) return text;
  const at = spans.hints?.[0] ?? text.length;
  const edited = splice(text, spans[name] ?? [at, at], content && block);
  refuseProblems(parseSpec(edited).problems, "The attachments' part does not fit into the spec");
  return edited;
}

export function refuseProblems([first]: SpecProblem[], what: string): void {
  if (first) throw new CodeTapError("bad_request", `${what}. Line ${first.line}: ${first.message}`);
}

function withTitle(text: string, title: string): string {
  const { title: before, spans } = parseSpec(text);
  if (!title) throw new CodeTapError("bad_request", "The title is empty. Give the spec one.");
  if (title === before) return text;
  const heading = `# ${title.replace(/[\\`*_[\]<>&#]/g, "\\$&")}`;
  const headed = spans.heading ? text.slice(0, spans.heading[0]) + heading + text.slice(spans.heading[1]) : text;
  return setField(headed, "title", title);
}

/** The sections below it stay, unless it brings each of them anew. */
function withDescription(text: string, description: string): string {
  const [before, wanted] = [parseSpec(text), plainText(description).trim()];
  if (!before.title) refuseProblems(before.problems, "That text would break the spec");
  if (plainText(before.description).trim() === wanted) return text;
  const whole = splice(text, before.spans.lead, wanted);
  const { sections } = parseSpec(whole);
  const dropped = before.sections.filter((name) => !sections.includes(name));
  if (dropped.length === 0) return whole;
  if (dropped.length === before.sections.length) return splice(text, before.spans.description, wanted);
  throw new CodeTapError(
    "bad_request",
    `That description has some of the spec's sections, but not "${dropped[0]}". Give all of them or none, or edit the file.`,
  );
}

function withCriteria(text: string, criteria: Criterion[]): string {
  const before = parseSpec(text);
  if (!before.spans.criteria || isDeepStrictEqual(before.criteria, criteria)) return text;
  const [, end] = before.spans.criteria;
  const edited =
    before.placed.length > 0
      ? rewriteCriteria(text, before.placed, criteria)
      : splice(text, [end, end], criteria.map((criterion) => writeCriterion(criterion)).join("\n"));
  const after = parseSpec(edited);
  if (!after.spans.criteria || criteria.length === 0)
    refuseProblems(after.problems, "Those criteria would break the spec");
  const odd = criteria.findIndex((criterion, index) => !isDeepStrictEqual(criterion, after.criteria[index]));
  if (odd < 0 && after.criteria.length === criteria.length && after.problems.length === 0) return edited;
  throw new CodeTapError(
    "bad_request",
    `${odd < 0 ? "A criterion" : `Criterion ${odd + 1}`} would not read back as it was given. Keep its command apart from its words, and free of control characters, or edit the file.`,
  );
}

/** It adds an empty line on a side that has none. A part that goes takes the empty lines before it along. */
function splice(text: string, [start, end]: Span, part: string): string {
  const [head, tail] = [text.slice(0, start), text.slice(end)];
  if (!part) return head.replace(/\n+$/, "") + tail;
  const gap = (space = ""): string => "\n\n".slice(space.split("\n").length - 1);
  const below = tail.trim() ? gap(/^\s*/.exec(tail)?.[0]) : tail || start < end ? "" : "\n";
  return head + (head && gap(head.slice(head.trimEnd().length))) + part + below + tail;
}
