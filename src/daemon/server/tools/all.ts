import type { Tool } from "../../../core/tools/toolbox.ts";
import type { Services } from "../services.ts";
import { moveTools } from "./moves.ts";
import { reviewTools } from "./reviews.ts";
import { sessionTools } from "./sessions.ts";
import { specTools } from "./specs.ts";
import { taskTools } from "./tasks.ts";
import { trimTools } from "./trim.ts";
import { workspaceTools } from "./workspace.ts";

/** Each feature's MCP tools. They only validate, call and reply, as routes do. */
const TOOLS = [sessionTools, specTools, reviewTools, taskTools, trimTools, moveTools, workspaceTools];

export function allTools(services: Services): Tool[] {
  return TOOLS.flatMap((tools) => tools(services));
}
