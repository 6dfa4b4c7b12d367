import type { ToolCall } from "../../protocol/item.ts";
import { plainText, squash } from "../../protocol/text.ts";
import type { OpenCall } from "../conversation/format.ts";
import { withDiff } from "../conversation/tool-call.ts";
import type { DialogView } from "../shared/view.ts";
import { describeGeminiTool } from "./tools.ts";

/** A call that may be the one a dialog asks about. Only those in the conversation's file have an id. */
export interface Call extends Omit<OpenCall, "id"> {
  id?: string;
}

/** Gemini's dialog names no call and its hooks come in no order, so the call is found by what the dialog shows. */
export class Calls {
  /** The calls that BeforeTool has announced. Nothing else tells of a subagent's calls. */
  #announced: Call[] = [];
  #diffs: { fileName: string; fileDiff: string }[] = [];

  announce(call: Call): void {
    this.#announced = [...this.#announced.slice(-49), call];
  }

  noteDiff(fileName: string, fileDiff: string): void {
    this.#diffs = [...this.#diffs.slice(-49), { fileName, fileDiff }];
  }

  clear(): void {
    this.#announced = [];
    this.#diffs = [];
  }

  candidates(open: OpenCall[]): Call[] {
    return [...open, ...this.#announced.toReversed()];
  }

  /** Undefined unless one call fits: the user must never be shown one thing and approve another. */
  match(view: DialogView, open: OpenCall[]): { call: Call; tool: ToolCall } | undefined {
    const described = this.candidates(open).map((call) => ({ call, tool: describeGeminiTool(call.name, call.input) }));
    const fitting = described.filter(({ tool }) => fits(view, tool));
    const inFile = fitting.filter(({ call }) => call.id);
    const [first, ...others] = inFile.length > 0 ? inFile : fitting;
    if (!first || others.some(({ tool }) => JSON.stringify(tool) !== JSON.stringify(first.tool))) return undefined;
    // Gemini's own diff has the lines around the change, and what an overwritten file loses.
    const diffs = this.#diffs.filter(({ fileName }) => first.tool.diff && first.tool.summary.endsWith(fileName));
    const exact = diffs.map(({ fileDiff }) => withDiff(first.tool, fileDiff)).findLast((tool) => fits(view, tool));
    return { call: first.call, tool: exact ?? first.tool };
  }
}

function fits(view: DialogView, tool: ToolCall): boolean {
  const text = view.lines.slice(0, view.menu[0]?.row).join("\n");
  const inner = view.lines.flatMap((line) => /^│(.*)│$/.exec(line)?.[1] ?? []);
  const shown = inner.filter((line) => !/\.\.\. .*hidden/.test(line));
  if (/Allow execution of (?!MCP)/.test(text)) {
    if (view.isPlain) return tool.category === "shell" && showsPlainly(text.split("\n"), tool.input ?? "");
    const [seen, command] = [squash(shown.join("")), squash(plainText(tool.input ?? ""))];
    const isCut = shown.length < inner.length || !text.includes("╭");
    return (
      tool.category === "shell" &&
      seen !== "" &&
      (isCut ? shown.every((line) => command.includes(squash(line))) : seen === command)
    );
  }
  if (text.includes("Apply this change?")) {
    const added = view.isPlain
      ? view.lines.flatMap((line) => /^add: (.*)/.exec(line)?.[1] ?? [])
      : shown.flatMap((line) => /^\s*\d+ \+(.*)/.exec(line)?.[1] ?? []);
    const namesFile = squash(text).includes(squash(tool.summary.split("/").at(-1) ?? ""));
    return (
      tool.diff !== undefined && namesFile && added.every((line) => squash(tool.diff ?? "").includes(squash(line)))
    );
  }
  const mcpTool = /MCP tool "([^"]+)"/.exec(text.replace(/\s+/g, " "))?.[1];
  if (mcpTool) return tool.category === "mcp" && `${tool.name} ${tool.summary}`.includes(mcpTool);
  return (
    tool.category !== "shell" &&
    tool.diff === undefined &&
    tool.summary !== "" &&
    squash(text).includes(squash(tool.summary))
  );
}

/** With no frame around it, a command must begin the heading, and then stand whole on rows of its own. */
function showsPlainly(rows: string[], command: string): boolean {
  const [wanted, squashed] = [squash(plainText(command)), rows.map(squash)];
  const standsAt = (start: number): boolean =>
    squashed.some((_, end) => end >= start && squashed.slice(start, end + 1).join("") === wanted);
  return (
    squashed.join("").startsWith(`?Shell${wanted.slice(0, 20)}`) &&
    !rows.some((row) => /\.\.\. .*hidden/.test(row)) &&
    squashed.some((_, start) => start > 0 && standsAt(start))
  );
}
