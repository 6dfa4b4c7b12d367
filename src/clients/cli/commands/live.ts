import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { agentLabels, toJson } from "../output.ts";
import { renderSessions } from "../render/sessions.ts";

/** `codetap -a` and `codetap -A`. */
export async function listLive(
  everywhere: boolean,
  { adapter, json }: { adapter?: string; json?: boolean },
): Promise<void> {
  const api = await connect();
  // The list route is the one that refuses an unknown adapter by name.
  if (adapter) await api.sessions({ adapter, limit: 1 });
  const live = await api.activeSessions(everywhere ? undefined : currentFolder());
  const sessions = live.filter((session) => !adapter || session.adapter === adapter);
  const none = `No live session${everywhere ? "" : " in this project"}. Start one with \`codetap new\`.`;
  const text = json ? toJson(sessions) : sessions.length > 0 ? renderSessions(sessions, await agentLabels(api)) : none;
  process.stdout.write(`${text}\n`);
}
