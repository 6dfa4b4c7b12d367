import { z } from "zod";
import type { Settings } from "../../protocol/session.ts";

const Sandbox = z.looseObject({ type: z.string() });

/** The reply to `thread/resume` and the `thread/settings/updated` event name the same things differently. */
export const ThreadSettings = z.object({
  model: z.string(),
  effort: z.string().nullish(),
  reasoningEffort: z.string().nullish(),
  approvalPolicy: z.unknown(),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
  sandbox: Sandbox.optional(),
  sandboxPolicy: Sandbox.optional(),
  collaborationMode: z.object({ mode: z.string() }).nullish(),
});

export type ThreadSettings = z.infer<typeof ThreadSettings>;

const SANDBOX_MODES: Record<string, string> = {
  readOnly: "ask",
  workspaceWrite: "edit",
  dangerFullAccess: "full-access",
};
const PERMISSIONS: Record<string, object> = {
  plan: { permissions: ":read-only", approvalPolicy: "on-request" },
  ask: { permissions: ":read-only", approvalPolicy: "on-request" },
  edit: { permissions: ":workspace", approvalPolicy: "on-request" },
  yolo: { permissions: ":danger-full-access", approvalPolicy: "never" },
};

/** Least rights first. */
export const MODES = Object.keys(PERMISSIONS);

export function fromThreadSettings(thread: ThreadSettings): Settings {
  const sandbox = SANDBOX_MODES[(thread.sandbox ?? thread.sandboxPolicy)?.type ?? ""];
  const mode = sandbox === "full-access" && thread.approvalPolicy === "never" ? "yolo" : sandbox;
  return {
    model: thread.model,
    effort: thread.effort ?? thread.reasoningEffort ?? undefined,
    permissionMode: thread.collaborationMode?.mode === "plan" ? "plan" : mode,
  };
}

/** For `thread/settings/update`, which lasts for the thread and, unlike `thread/start`, never writes config.toml. */
export function toThreadSettings(wanted: Settings, current: Settings): object {
  const { model = current.model, effort = current.effort, permissionMode } = wanted;
  const mode = (permissionMode ?? current.permissionMode) === "plan" ? "plan" : "default";
  return {
    model,
    effort,
    ...(permissionMode && PERMISSIONS[permissionMode]),
    collaborationMode: { mode, settings: { model, reasoning_effort: effort ?? null, developer_instructions: null } },
  };
}

/**
 * The update that gives another thread exactly these settings. Our modes are too coarse for that, and could drop
 * approvals that the user has set up.
 */
export function sameSettingsAs(thread: ThreadSettings): object {
  const profile = thread.activePermissionProfile?.id;
  const rights = profile ? { permissions: profile } : { sandboxPolicy: thread.sandbox ?? thread.sandboxPolicy };
  return { ...toThreadSettings({}, fromThreadSettings(thread)), ...rights, approvalPolicy: thread.approvalPolicy };
}
