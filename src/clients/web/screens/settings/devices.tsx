import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import type { Device, Pairing } from "../../../../protocol/machine.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { formatAgo } from "../../lib/format.ts";
import { Callout } from "../../ui/callout.tsx";
import { Form } from "../../ui/form.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { showToast } from "../../ui/toast.tsx";
import { PairSheet } from "./pair-sheet.tsx";
import { Fact, Section, SmallButton } from "./section.tsx";

const LOOK_EVERY_MS = 2000;

export function Devices(): ReactNode {
  const { api } = useConnection();
  const [pairing, setPairing] = useState<Pairing & { before: string[] }>();
  const {
    data: devices = [],
    error,
    refetch,
  } = useApiQuery(["devices"], () => api.devices(), { refetchInterval: pairing && LOOK_EVERY_MS });
  const [revoking, setRevoking] = useState<Device>();
  const [renaming, setRenaming] = useState<Device>();
  const action = useAction();
  const joined = pairing && devices.find(({ id }) => !pairing.before.includes(id))?.name;

  useEffect(() => {
    if (!joined) return;
    setPairing(undefined);
    showToast(`Paired ${joined}`);
  }, [joined]);

  async function pair(): Promise<void> {
    const [made, before] = await Promise.all([api.createPairing(), api.devices()]);
    setPairing({ ...made, before: [...devices, ...before].map(({ id }) => id) });
  }
  function revoke({ id }: Device): void {
    setRevoking(undefined);
    action.run(() => api.revokeDevice(id).finally(() => void refetch()));
  }

  return (
    <Section title="Devices">
      {devices.length > 0 && (
        <ul className="rows">
          {devices.map((device) => (
            <Fact key={device.id} title={device.name} detail={describe(device)}>
              <SmallButton label="Rename" name={device.name} onClick={() => setRenaming(device)} />
              <SmallButton label="Revoke" name={device.name} onClick={() => setRevoking(device)} />
            </Fact>
          ))}
        </ul>
      )}
      <Callout>{action.error ?? error?.message}</Callout>
      <button type="button" className="button" disabled={action.running} onClick={() => action.run(pair)}>
        Pair a device
      </button>
      {pairing && <PairSheet pairing={pairing} onClose={() => setPairing(undefined)} />}
      {renaming && <RenameSheet device={renaming} onRenamed={refetch} onClose={() => setRenaming(undefined)} />}
      {revoking && (
        <Sheet
          title={`Revoke ${revoking.isCaller ? "this device" : revoking.name}?`}
          cancels
          onClose={() => setRevoking(undefined)}
        >
          <p className="muted settings-words">
            It loses its access and its notifications at once, and must be paired again. The agents keep running.
          </p>
          <button type="button" className="button danger" onClick={() => revoke(revoking)}>
            Revoke
          </button>
        </Sheet>
      )}
    </Section>
  );
}

function RenameSheet(props: { device: Device; onRenamed: () => Promise<unknown>; onClose: () => void }): ReactNode {
  const { device, onRenamed, onClose } = props;
  const { api } = useConnection();
  const [name, setName] = useState(device.name);
  const action = useAction(name);
  const save = (): void => action.run(() => api.renameDevice(device.id, name).then(onRenamed).then(onClose));
  return (
    <Sheet title="Rename the device" cancels onClose={onClose}>
      <Form className="settings-parts" onSubmit={save}>
        <input
          className="field"
          aria-label="Name"
          maxLength={60}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <Callout>{action.error}</Callout>
        <button type="submit" className="button primary" disabled={action.running || !name.trim()}>
          Save
        </button>
      </Form>
    </Sheet>
  );
}

function describe({ isCaller, lastSeen, pairedAt }: Device): string {
  const when = (at: number): string => formatAgo(at, Date.now());
  return `${isCaller ? "This device" : `Seen ${when(lastSeen)}`} · paired ${when(pairedAt)}`;
}
