import { useState } from "react";
import type { ReactNode } from "react";
import { CodeTapError } from "../../../../protocol/errors.ts";
import type { Session } from "../../../../protocol/session.ts";
import { plainText } from "../../../../protocol/text.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { crashed } from "../../lib/exit.ts";
import { Callout } from "../../ui/callout.tsx";
import { FolderBrowser } from "../new/folder-browser.tsx";
import { announce } from "./announcement.tsx";

export function ResumeBar({ session }: { session: Session }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const [openElsewhere, setOpenElsewhere] = useState(false);
  const [browsing, setBrowsing] = useState(false);
  const [folder, setFolder] = useState<string>();
  const reason = plainText(session.exit?.reason ?? "").trim();

  async function resume(cwd: string | undefined): Promise<void> {
    try {
      announce(await api.resume({ sessionId: session.sessionId, cwd, force: openElsewhere || undefined }));
    } catch (error) {
      if (error instanceof CodeTapError && error.code === "open_elsewhere") setOpenElsewhere(true);
      throw error;
    }
  }

  function resumeIn(cwd: string): void {
    setFolder(cwd);
    action.run(() => resume(cwd));
  }

  if (session.missing === "file") {
    return (
      <div className="resume-bar resume-blocked">
        <p>Without the agent's file, this session cannot be resumed.</p>
      </div>
    );
  }
  const needsFolder = session.missing === "folder" && !openElsewhere;
  const idle = needsFolder ? "Resume in…" : openElsewhere ? "Resume anyway" : "Resume";
  return (
    <>
      <Callout>{action.error ?? (crashed(session) ? `The agent ended unexpectedly. ${reason}` : undefined)}</Callout>
      <div className={session.missing ? "resume-bar resume-blocked" : "resume-bar"}>
        <p className="verbatim">{whyStopped(session)}</p>
        <button
          type="button"
          className={openElsewhere ? "button danger" : "button primary"}
          disabled={action.running}
          onClick={() => (needsFolder ? setBrowsing(true) : action.run(() => resume(folder)))}
        >
          {action.running ? "Resuming…" : idle}
        </button>
      </div>
      {browsing && <FolderBrowser onChoose={resumeIn} onClose={() => setBrowsing(false)} />}
    </>
  );
}

function whyStopped({ missing, cwd, exit, onlyCopy, landed }: Session): string {
  if (landed && missing === "folder") return `Its task was merged into ${landed.base}, and was removed.`;
  if (missing === "folder")
    return cwd ? `Its folder is gone: ${cwd}` : "The agent did not save which folder it ran in.";
  if (onlyCopy) return "The agent has deleted its file. This is CodeTap's copy.";
  return exit?.code === 0 ? "The agent was quit at its terminal." : "The agent is not running.";
}
