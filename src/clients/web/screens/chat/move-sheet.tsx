import { useState } from "react";
import type { ReactNode } from "react";
import { DEFAULT_ACCOUNT, withAccount } from "../../../../protocol/account-text.ts";
import type { MovePlan } from "../../../../protocol/move.ts";
import type { Session } from "../../../../protocol/session.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { nameMode } from "../../lib/modes.ts";
import { Callout } from "../../ui/callout.tsx";
import { Code } from "../../ui/code.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { AccountPicker, useAccountChoice } from "../new/account-picker.tsx";
import { AgentPicker } from "../new/agent-picker.tsx";
import { NearLimit } from "../usage/near-limits.tsx";

export function MoveSheet({ session, onClose }: { session: Session; onClose: () => void }): ReactNode {
  const { api } = useConnection();
  const { sessionId, cwd } = session;
  const adapters = useAdapters().data ?? [];
  const accountsOf = useAccountChoice(cwd);
  const [picked, setPicked] = useState<string>();
  const other = adapters.find(({ id, available }) => available && id !== session.adapter);
  const adapter = picked ?? other?.id ?? session.adapter;
  const choice = accountsOf(adapter);
  const target = { adapter, account: choice.chosen };
  const isHere =
    adapter === session.adapter && (choice.chosen ?? DEFAULT_ACCOUNT) === (session.account ?? DEFAULT_ACCOUNT);
  const action = useAction();
  const options = { ...PRESENT, enabled: !isHere && !action.running };
  const query = useApiQuery(["move-plan", sessionId, target], () => api.movePlan(sessionId, target), options);
  const plan = isHere ? undefined : query.data;
  const name = withAccount(adapters.find(({ id }) => id === adapter)?.displayName ?? adapter, plan?.account);

  async function move({ needsTrust, warnings }: MovePlan): Promise<void> {
    await api.move(sessionId, { ...target, trust: needsTrust || undefined, force: warnings.length > 0 });
    onClose();
  }

  return (
    <Sheet title="Move the session" cancels onClose={onClose}>
      <AgentPicker adapters={adapters} chosen={[adapter]} onChoose={setPicked} />
      <Callout tone="warning">{adapters.find(({ id }) => id === adapter)?.caution}</Callout>
      <AccountPicker {...choice} />
      <NearLimit adapter={adapter} account={choice.chosen} />
      {isHere && !action.running && (
        <p className="launcher-note">The session already uses this agent and account. Choose another.</p>
      )}
      {plan && <PlanView plan={plan} name={name} goesOn={session.limitWait !== undefined} />}
      <Callout>{action.error ?? (isHere ? undefined : query.error?.message)}</Callout>
      <button
        type="button"
        className="button primary"
        disabled={!plan || action.running}
        onClick={() => plan && action.run(() => move(plan))}
      >
        {action.running ? "Moving…" : `${plan?.needsTrust ? "Trust the folder and move" : "Move"} to ${name}`}
      </button>
      {/* It can be many screens long, so it comes last. */}
      {plan?.handover && (
        <details className="handover">
          <summary>Read what will be sent</summary>
          <Code text={plan.handover} />
        </details>
      )}
    </Sheet>
  );
}

function PlanView({ plan, name, goesOn }: { plan: MovePlan; name: string; goesOn: boolean }): ReactNode {
  const { handover, permissionMode, warnings } = plan;
  return (
    <>
      <p className="launcher-note">
        The folder, the queue and the checkpoints stay.{" "}
        {permissionMode && `The mode will be “${nameMode(permissionMode)}”. `}
        {handover
          ? `${name} is sent the newest turns, and can read the rest.`
          : "The whole conversation moves with it."}
        {goesOn && " The work that the limit stopped goes on at once."}
      </p>
      <Callout tone="warning">{warnings.join(" ") || undefined}</Callout>
    </>
  );
}
