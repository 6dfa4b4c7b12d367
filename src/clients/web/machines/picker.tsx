import "./machines.css";
import type { ReactNode } from "react";
import { access } from "../connection/access.ts";
import { ConnectionContext, useConnection } from "../connection/hooks.ts";
import { useDaemon } from "../connection/queries.ts";
import { navigate } from "../lib/router.ts";
import { splitMachine } from "../lib/routes.ts";
import { useStore } from "../lib/store.ts";
import { ChoiceGroup } from "../ui/choice.tsx";
import { joined } from "./joined.ts";
import { STATE_WORDS } from "./state.ts";

/** Moves the screen that holds it to another machine. */
export function MachinePicker(): ReactNode {
  const { machine } = useConnection();
  const front = useStore(access);
  return (
    <ConnectionContext value={front.phase === "signed-in" ? front.connection : null}>
      <Choices chosen={machine} />
    </ConnectionContext>
  );
}

function Choices({ chosen }: { chosen: string }): ReactNode {
  const front = useDaemon()?.name ?? "This machine";
  const others = useStore(joined).map(({ id, name, state }) => ({
    value: id,
    label: name,
    detail: state === "online" ? undefined : STATE_WORDS[state],
    disabled: state !== "online",
  }));
  return (
    <div className="machine-picker">
      <ChoiceGroup
        legend="Machine"
        compact
        choices={[{ value: "", label: front }, ...others]}
        chosen={[chosen]}
        onChoose={(machine) => navigate(splitMachine(location.pathname).path, { machine, replace: true })}
      />
    </div>
  );
}
