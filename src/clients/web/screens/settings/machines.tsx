import "../../machines/machines.css";
import { useState } from "react";
import type { ReactNode } from "react";
import type { JoinedMachine } from "../../../../protocol/joined-machine.ts";
import { useConnection, useLink, useOffline } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { joinFacts } from "../../lib/format.ts";
import { lastSeenWords, STATE_WORDS } from "../../machines/state.ts";
import { Callout } from "../../ui/callout.tsx";
import { Form, LITERAL_INPUT } from "../../ui/form.tsx";
import { Sentence } from "../../ui/sentence.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { showToast } from "../../ui/toast.tsx";
import { Fact, Section, SmallButton } from "./section.tsx";

export function Machines(): ReactNode {
  const { api } = useConnection();
  const machines = useLink((view) => view.machines) ?? [];
  const isKnown = !useOffline();
  const [joining, setJoining] = useState(false);
  const [removing, setRemoving] = useState<JoinedMachine>();
  const [left, setLeft] = useState<string>();
  const action = useAction();

  function remove({ id }: JoinedMachine): void {
    setRemoving(undefined);
    action.run(async () => {
      const { name, revoked, deviceId } = await api.machines.remove(id);
      setLeft(
        revoked
          ? undefined
          : `${name} could not be reached to revoke this machine's access. Run \`codetap devices revoke ${deviceId}\` there.`,
      );
    });
  }

  return (
    <Section title="Machines">
      {machines.length > 0 && (
        <ul className="rows">
          {machines.map((machine) => (
            <Fact key={machine.id} title={machine.name} detail={describe(machine, isKnown)}>
              <SmallButton label="Remove" name={machine.name} onClick={() => setRemoving(machine)} />
            </Fact>
          ))}
        </ul>
      )}
      <Callout>{action.error}</Callout>
      <Callout tone="warning">{left}</Callout>
      <button type="button" className="button" onClick={() => setJoining(true)}>
        Join a machine
      </button>
      {joining && <JoinSheet onClose={() => setJoining(false)} />}
      {removing && (
        <Sheet title={`Remove ${removing.name}?`} cancels onClose={() => setRemoving(undefined)}>
          <p className="muted settings-words">
            Its sessions leave this app, on every device, until it is joined again. Its agents keep running.
          </p>
          <button type="button" className="button danger" onClick={() => remove(removing)}>
            Remove
          </button>
        </Sheet>
      )}
    </Section>
  );
}

function JoinSheet({ onClose }: { onClose: () => void }): ReactNode {
  const { api } = useConnection();
  const [link, setLink] = useState("");
  const action = useAction();

  async function join(): Promise<void> {
    showToast(`Joined ${(await api.machines.add({ link })).name}`);
    onClose();
  }

  return (
    <Sheet title="Join a machine" cancels onClose={onClose}>
      <p className="muted settings-words">
        <Sentence text="Run `codetap pair` on the other machine, and paste its link. To go through ssh, run `codetap machines add --ssh` at the desk." />
      </p>
      <Form className="machine-join" onSubmit={() => action.run(join)}>
        <input
          {...LITERAL_INPUT}
          className="field"
          inputMode="url"
          aria-label="Pairing link"
          placeholder="Pairing link"
          value={link}
          onChange={(event) => setLink(event.target.value)}
        />
        <Callout>{action.error}</Callout>
        <button type="submit" className="button primary" disabled={link.trim() === "" || action.running}>
          {action.running ? "Joining…" : "Join"}
        </button>
      </Form>
    </Sheet>
  );
}

function describe(machine: JoinedMachine, isKnown: boolean): string {
  const { url, ssh, insecure, state, problem } = machine;
  const address = joinFacts(ssh === undefined ? url : `ssh ${ssh}`, insecure && "not encrypted");
  if (!isKnown) return address;
  return [joinFacts(STATE_WORDS[state], lastSeenWords(machine)), address, problem].filter(Boolean).join("\n");
}
