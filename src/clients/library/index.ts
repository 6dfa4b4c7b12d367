// What `import … from "codetap"` gives. docs/scripts.md is its manual.
export { type CodeTap, connect, type ConnectOptions } from "./codetap.ts";
export type { DaemonEvent, EventOptions } from "./events.ts";
export type { Files } from "./files.ts";
export { type HostTool, tool, type ToolContext, type ToolSchema } from "./host-tools.ts";
export { type Run, RunError, type RunOptions } from "./run.ts";
export type { Tasks } from "./tasks.ts";
export type { Trim, TrimOptions } from "./trim.ts";
export type { Changes } from "../../protocol/changes.ts";
export { CodeTapError, type ErrorCode } from "../../protocol/errors.ts";
export type { Item, Timeline, ToolItem } from "../../protocol/item.ts";
export type { Message } from "../../protocol/message.ts";
export type { Answer, OpenRequest } from "../../protocol/request.ts";
export type { Restore } from "../../protocol/restore.ts";
export type { RunEvent, RunResult, RunUsage } from "../../protocol/run.ts";
export type { Session } from "../../protocol/session.ts";
export type { Task, TaskDetail } from "../../protocol/task.ts";
export type { TrimCall, TrimJob, TrimListing } from "../../protocol/trim.ts";
export type { Turn } from "../../protocol/turn.ts";
