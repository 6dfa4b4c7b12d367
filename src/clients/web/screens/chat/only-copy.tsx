import { useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { navigate } from "../../lib/router.ts";
import { Callout } from "../../ui/callout.tsx";
import { Sheet } from "../../ui/sheet.tsx";

/** For a conversation that the agent has deleted, and CodeTap has kept. */
export function DeleteOnlyCopy({ session: { sessionId, title } }: { session: Session }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const [open, setOpen] = useState(false);

  async function remove(): Promise<void> {
    await api.deleteSession(sessionId);
    navigate("/", { replace: true });
  }

  return (
    <>
      <button type="button" className="button" onClick={() => setOpen(true)}>
        Delete…
      </button>
      {open && (
        <Sheet title="Delete the conversation" cancels onClose={() => setOpen(false)}>
          <Callout tone="warning">
            {`The agent has deleted its own file of "${title}", so this is the only copy. It cannot be brought back.`}
          </Callout>
          <Callout>{action.error}</Callout>
          <button type="button" className="button danger" disabled={action.running} onClick={() => action.run(remove)}>
            Delete for good
          </button>
        </Sheet>
      )}
    </>
  );
}
