import { parseJson } from "../../platform/files.ts";
import type { GuestSupport } from "../facets.ts";
import { addHooks, guestCommand, removeHooks } from "../shared/settings-hooks.ts";
import { ClaudeDriver } from "./driver.ts";
import { CommonHook } from "./hooks.ts";
import { claudeHooks } from "./launch.ts";
import { settingsPath } from "./paths.ts";

export const claudeGuests: GuestSupport = {
  install({ env, folder, version }) {
    // A headless run denies what it cannot ask about. A hook that waited would hang the user's scripts.
    const command = (args: string): string => `[ "$CLAUDE_CODE_ENTRYPOINT" != cli ] || ${guestCommand(folder, args)}`;
    addHooks(settingsPath(env), folder, claudeHooks(command, version));
    return `Added hooks to ${settingsPath(env)}. Its requests can be answered from afar; messages are typed at its terminal.`;
  },
  uninstall: ({ env, folder }) => removeHooks(settingsPath(env), folder),
  identify(body) {
    const hook = CommonHook.safeParse(parseJson(body)).data;
    return hook && { conversationId: hook.session_id, cwd: hook.cwd, path: hook.transcript_path };
  },
  drive: (context) => new ClaudeDriver(context),
};
