// Every route of the API. Clients import it only as a type, so that they load neither zod nor a schema.
import { ACCESS_ROUTES } from "./access.ts";
import { ACCOUNT_ROUTES } from "./accounts.ts";
import { CHANGE_ROUTES } from "./changes.ts";
import { FORK_ROUTES } from "./forks.ts";
import { HISTORY_ROUTES } from "./history.ts";
import { HOOK_ROUTES } from "./hooks.ts";
import { JOINED_MACHINE_ROUTES } from "./joined-machines.ts";
import { MACHINE_ROUTES } from "./machine.ts";
import { MESSAGE_ROUTES } from "./messages.ts";
import { MOVE_ROUTES } from "./moves.ts";
import { PREVIEW_ROUTES } from "./previews.ts";
import { PROMPT_ROUTES } from "./prompts.ts";
import { PUSH_ROUTES } from "./push.ts";
import { RACE_ROUTES } from "./races.ts";
import { REQUEST_ROUTES } from "./requests.ts";
import { RESTORE_ROUTES } from "./restores.ts";
import { REVIEW_ROUTES } from "./reviews.ts";
import { RUN_ROUTES } from "./runs.ts";
import { SESSION_ROUTES } from "./sessions.ts";
import { SHELL_ROUTES } from "./shells.ts";
import { SHIPPING_ROUTES } from "./shipping.ts";
import { SPEC_ROUTES } from "./specs.ts";
import { TASK_ROUTES } from "./tasks.ts";
import { TOOL_ROUTES } from "./tools.ts";
import { TRIM_ROUTES } from "./trim.ts";
import { UPLOAD_ROUTES } from "./uploads.ts";
import { USAGE_ROUTES } from "./usage.ts";

export const ROUTES = {
  ...MACHINE_ROUTES,
  ...ACCESS_ROUTES,
  ...ACCOUNT_ROUTES,
  ...PUSH_ROUTES,
  ...JOINED_MACHINE_ROUTES,
  ...SESSION_ROUTES,
  ...MOVE_ROUTES,
  ...HISTORY_ROUTES,
  ...MESSAGE_ROUTES,
  ...UPLOAD_ROUTES,
  ...PROMPT_ROUTES,
  ...CHANGE_ROUTES,
  ...RESTORE_ROUTES,
  ...SHIPPING_ROUTES,
  ...SPEC_ROUTES,
  ...REQUEST_ROUTES,
  ...REVIEW_ROUTES,
  ...FORK_ROUTES,
  ...TASK_ROUTES,
  ...RACE_ROUTES,
  ...PREVIEW_ROUTES,
  ...SHELL_ROUTES,
  ...TRIM_ROUTES,
  ...USAGE_ROUTES,
  ...HOOK_ROUTES,
  ...TOOL_ROUTES,
  ...RUN_ROUTES,
};

export type Routes = typeof ROUTES;
export type RouteKey = keyof Routes;
