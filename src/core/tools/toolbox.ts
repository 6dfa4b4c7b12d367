import { z } from "zod";
import { realFolder } from "../../platform/folders.ts";
import { CodeTapError, wrongArguments } from "../../protocol/errors.ts";
import type { ToolCallBody, ToolInfo, ToolReply } from "../../protocol/tools.ts";

/**
 * `reads` changes nothing. `tidies` changes only the caller's own context. Neither needs approval. `changes` starts,
 * steers or changes something, and follows the agent's permission mode.
 */
export type Effect = "reads" | "tidies" | "changes";

export interface Caller {
  /** Missing for an MCP client that is no session of ours. */
  sessionId?: string;
  cwd: string;
  /** The calling agent, if it is known. */
  adapter?: string;
  /** The MCP server's process that carries the call. */
  bridge?: ToolCallBody["bridge"];
  /** Fires when the caller gives up. */
  signal: AbortSignal;
}

interface Declaration<Shape extends z.ZodRawShape, Who> {
  name: string;
  description: string;
  effect: Effect;
  input: Shape;
  /** Text goes to the model as it is, anything else as JSON, and a `CodeTapError` as a tool error. */
  run(input: z.output<z.ZodObject<Shape>>, caller: Who): unknown;
}

export interface Tool extends Declaration<z.ZodRawShape, Caller> {
  needsSession: boolean;
}

/** The tools that a host program lends to one run. */
export interface Loan {
  tools: ToolInfo[];
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<ToolReply>;
}

const PROJECT_PATH = { projectPath: z.string().describe("The absolute path of the project's folder") };

/** A tool for the agent of a session. */
export function sessionTool<Shape extends z.ZodRawShape>(
  tool: Declaration<Shape, Caller & { sessionId: string }>,
): Tool {
  return { ...tool, needsSession: true };
}

/** A tool that needs only a folder. Outside a session it is served too, and takes `projectPath`. */
export function projectTool<Shape extends z.ZodRawShape>(tool: Declaration<Shape, Caller>): Tool {
  return { ...tool, needsSession: false };
}

/** Every tool of our MCP server. The endpoint and the bridge know none of them: they list and call what is here. */
export class Toolbox {
  /** Where a new launch finds the tools over HTTP. The daemon sets it. */
  httpOrigin: () => Promise<string | undefined> = async () => undefined;
  readonly #tools = new Map<string, Tool>();
  readonly #loans = new Map<string, Loan>();

  add(tools: Tool[]): void {
    for (const tool of tools) this.#tools.set(tool.name, tool);
  }

  /** Call it before the launch, and call the result when the run ends. */
  lend(sessionId: string, loan: Loan): () => void {
    const names = loan.tools.map(({ name }) => name);
    const taken = names.find((name, index) => this.#tools.has(name) || names.indexOf(name) < index);
    if (taken) throw new CodeTapError("bad_request", `There is already a tool named "${taken}". Rename yours.`);
    this.#loans.set(sessionId, loan);
    return () => this.#loans.get(sessionId) === loan && this.#loans.delete(sessionId);
  }

  /** The names of the tools that need no approval. */
  unasked(sessionId?: string): string[] {
    const ours = [...this.#tools.values()].filter(({ effect }) => effect !== "changes");
    return [...ours, ...this.#lent(sessionId)].map(({ name }) => name);
  }

  /** An agent started by hand asks before its session is known. */
  list(forAgent: boolean, sessionId?: string): ToolInfo[] {
    const ours = [...this.#tools.values()].filter(({ needsSession }) => forAgent || !needsSession);
    const describe = ({ name, description, effect, input }: Tool): ToolInfo => {
      const schema = z.object(forAgent ? input : { ...PROJECT_PATH, ...input });
      const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, { io: "input" });
      return { name, description, inputSchema: { ...inputSchema, type: "object" }, readOnly: effect !== "changes" };
    };
    return [...ours.map(describe), ...this.#lent(sessionId)];
  }

  async call(
    name: string,
    input: Record<string, unknown>,
    caller: Partial<Caller> & Pick<Caller, "signal">,
  ): Promise<ToolReply> {
    const { sessionId, signal } = caller;
    const loan = this.#loans.get(sessionId ?? "");
    if (loan?.tools.some((tool) => tool.name === name)) return loan.call(name, input, signal);
    const tool = this.#tools.get(name);
    if (!tool) throw new CodeTapError("not_found", `There is no tool "${name}". List the tools again.`);
    if (tool.needsSession && !sessionId) {
      throw new CodeTapError(
        "not_live",
        "CodeTap does not follow this session. Ask the user to run `codetap hooks install`, or to start it with `codetap new`.",
      );
    }
    const cwd = caller.cwd ?? realFolder(parse(PROJECT_PATH, input).projectPath);
    const value = await tool.run(parse(tool.input, input), { ...caller, cwd });
    return { text: typeof value === "string" ? value : JSON.stringify(value ?? { ok: true }) };
  }

  #lent(sessionId = ""): ToolInfo[] {
    return (this.#loans.get(sessionId)?.tools ?? []).map((tool) => ({ ...tool, fromHost: true }));
  }
}

function parse<Shape extends z.ZodRawShape>(shape: Shape, input: unknown): z.output<z.ZodObject<Shape>> {
  const parsed = z.object(shape).safeParse(input);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  throw wrongArguments(faults.join("; "));
}
