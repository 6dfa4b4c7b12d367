import type { ReactNode } from "react";
import { describeSignIn } from "../../../../protocol/account-text.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Callout } from "../../ui/callout.tsx";
import { Fact, Section } from "./section.tsx";

const NONE = "To give an agent a second sign-in, run `codetap accounts add NAME --adapter AGENT` on your computer.";

export function Accounts(): ReactNode {
  const listed = useApiQuery(["accounts"], (api) => api.accounts.list(), PRESENT);
  // Checking starts each agent, so the names come first.
  const checked = useApiQuery(["accounts", "checked"], (api) => api.accounts.list({ check: true }), PRESENT);
  const accounts = checked.data ?? listed.data;
  return (
    <Section title="Accounts">
      {accounts && (
        <ul className="rows">
          {accounts.length === 0 && <Fact title="Each agent has only its default account" detail={NONE} />}
          {accounts.map(({ name, adapter, signedIn, fix, variables }) => {
            const tone = signedIn === undefined ? "muted" : signedIn === true ? "good" : signedIn ? "warning" : "bad";
            const unchecked = checked.error ? "Not checked" : "Checking…";
            return (
              <Fact
                key={`${adapter} ${name}`}
                mark={<AgentMark adapter={adapter} />}
                title={
                  <span className="settings-line">
                    {name}{" "}
                    <span className={`settings-state settings-${tone}`}>
                      {signedIn === undefined ? unchecked : describeSignIn(signedIn)}
                    </span>
                  </span>
                }
                detail={fix ?? (variables.join(", ") || "Has a sign-in of its own")}
              />
            );
          })}
        </ul>
      )}
      <Callout>{(listed.error ?? checked.error)?.message}</Callout>
    </Section>
  );
}
