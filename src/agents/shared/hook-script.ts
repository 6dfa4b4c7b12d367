// Hooks post to the Unix socket with curl. Only the approval hook tries again, so that an approval survives a restart.
import { join } from "node:path";
import { writeAtomic } from "../../platform/files.ts";
import { shellQuote } from "../../platform/programs.ts";

export const HOOK_HEADERS = { id: "x-hook-id", retry: "x-hook-retry", parent: "x-hook-parent" } as const;

export interface HookTarget {
  curl: string;
  socket: string;
  token: string;
  /** The hook's name is added to it. */
  route: string;
}

/** The script uses shell and curl, because starting Node for each hook would cost the agent four times as much. */
function script({ curl, route }: HookTarget): string {
  return `#!/bin/sh
# Passes an agent's hook to the CodeTap daemon. Usage: hook NAME [keep | wait [KEY]]
folder=\${0%/*} name=$1
post() {
  ${shellQuote(curl)} -q -s -f -K "$folder/curlrc" -H "${HOOK_HEADERS.parent}: $PPID" --data-binary @- "$@" \\
    "http://localhost${route}/$name" 2>/dev/null
}
case $2 in
wait)
  # Waits for the user's answer, and for a daemon that is gone some ten minutes; not so if the payload has KEY.
  body=$(cat) id=$$-$(date +%s) retry=0 misses=0
  trap 'exit 0' TERM HUP INT
  while [ $misses -lt 400 ] && [ -f "$folder/curlrc" ] && kill -0 "$PPID" 2>/dev/null; do
    printf %s "$body" | post -H "${HOOK_HEADERS.id}: $id" -H "${HOOK_HEADERS.retry}: $retry" &
    wait $!
    # 22 is a refusal, 7 is nobody there, and anything else is a connection that was lost.
    case $? in 0 | 22) break ;; 7) misses=$((misses + 1)) ;; *) misses=0 ;; esac
    case $body in *"\\"\${3:-no key}\\":"*) break ;; esac
    retry=1
    if [ $misses -lt 100 ]; then sleep 0.3; else sleep 1.8; fi
  done ;;
keep)
  # The next daemon reads the last one that it missed.
  body=$(cat)
  umask 077
  printf %s "$body" | post -m 2 || printf %s "$body" 2>/dev/null >"$folder/missed" ;;
*)
  post -m 2 ;;
esac
exit 0
`;
}

export function hookScriptPath(folder: string): string {
  return join(folder, "hook");
}

/** Where a `keep` hook leaves its payload when the daemon is down. */
export function missedHookPath(folder: string): string {
  return join(folder, "missed");
}

/** The token goes in curl's config file, since arguments are public. */
export function writeHookScript(folder: string, target: HookTarget): void {
  const config = [
    `unix-socket = "${target.socket.replace(/["\\]/g, "\\$&")}"`,
    `header = "Authorization: Bearer ${target.token}"`,
    'header = "Content-Type: text/plain"',
    'header = "Expect:"',
    'noproxy = "*"',
  ];
  writeAtomic(join(folder, "curlrc"), `${config.join("\n")}\n`);
  writeAtomic(hookScriptPath(folder), script(target));
}
