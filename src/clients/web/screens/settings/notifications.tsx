import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { messageOf } from "../../../../protocol/errors.ts";
import type { PushChoices, PushStatus } from "../../../../protocol/push.ts";
import type { Api } from "../../../api/api.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { isInstalled, isIos } from "../../device/install.ts";
import { mayNotify } from "../../device/notifications.ts";
import { subscribe } from "../../device/shared.ts";
import { worker } from "../../device/worker.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { showToast } from "../../ui/toast.tsx";
import { Fact, Section, SmallButton } from "./section.tsx";

const CHOICES: [keyof PushChoices, label: string, detail: string][] = [
  ["request", "Requests", "An agent waits for your answer"],
  ["finished", "Finished turns", "An agent has replied"],
  ["failure", "Failures", "An error, a crash or a lost message"],
  ["details", "Show details", "Include commands and replies, and a Deny button"],
  ["allow", "Allow from a notification", "Some phones let anyone press it while they are locked"],
];
const BLOCKED = "Notifications are blocked for this site. Allow them in the browser's or the phone's settings.";

export function Notifications(): ReactNode {
  const obstacle = findObstacle();
  return (
    <Section title="Notifications">
      {obstacle ? (
        <ul className="rows">
          <Fact title="Not available here" detail={obstacle} />
        </ul>
      ) : (
        <Controls />
      )}
    </Section>
  );
}

function Controls(): ReactNode {
  const { api } = useConnection();
  const loaded = useApiQuery(["push"], () => api.push.status(), PRESENT);
  const [status, setStatus] = useState<PushStatus>();
  const action = useAction();
  useEffect(() => setStatus(loaded.data), [loaded.data]);
  const on = status?.on === true && mayNotify();

  function change(work: () => Promise<PushStatus>): void {
    action.run(async () => setStatus(await work()));
  }
  function choose(known: PushStatus, choices: Partial<PushChoices>): void {
    setStatus({ ...known, choices: { ...known.choices, ...choices } });
    api.push.update({ choices }).catch((error: unknown) => {
      showToast(messageOf(error));
      setStatus(known);
    });
  }
  async function test(): Promise<PushStatus> {
    await api.push.test();
    showToast("Sent. It should show in a moment.");
    return api.push.status();
  }

  return (
    <>
      <ul className="rows">
        <Fact
          title={on ? "On for this device" : "Off for this device"}
          detail={on ? "Silent while you look at a session, or type in its terminal" : "Hear when an agent needs you"}
        >
          <SmallButton
            label={on ? "Turn off" : "Turn on"}
            disabled={!status || action.running}
            onClick={() => status && change(() => (on ? turnOff(api) : turnOn(api, status)))}
          />
        </Fact>
        {on &&
          CHOICES.filter(([name]) => name !== "allow" || (status.choices.details && !isIos())).map(
            ([name, label, detail]) => (
              <li key={name}>
                <label className="row choice">
                  <span className="row-text">
                    <span className="choice-label">{label}</span>
                    <span className="row-detail">{detail}</span>
                  </span>
                  <input
                    type="checkbox"
                    checked={status.choices[name]}
                    onChange={(event) => choose(status, { [name]: event.target.checked })}
                  />
                </label>
              </li>
            ),
          )}
      </ul>
      <Callout>{action.error ?? loaded.error?.message ?? status?.problem}</Callout>
      {on && (
        <button type="button" className="button" disabled={action.running} onClick={() => change(test)}>
          Send a test notification
        </button>
      )}
    </>
  );
}

function findObstacle(): string | undefined {
  if (!isSecureContext) return "They need HTTPS.";
  if (isIos() && !isInstalled()) return "On an iPhone or iPad, only the installed app gets them.";
  return "PushManager" in window && "Notification" in window ? undefined : "This browser has no Web Push.";
}

async function turnOn(api: Api, { publicKey }: PushStatus): Promise<PushStatus> {
  // Ask first, since a browser shows its prompt only in direct response to a tap.
  if ((await Notification.requestPermission()) !== "granted") throw new Error(BLOCKED);
  const registration = await worker;
  if (!registration) {
    throw new Error(
      "This browser refuses CodeTap's service worker. Leave private browsing, or trust the certificate as `codetap cert` says.",
    );
  }
  const subscription = await subscribe(registration, publicKey).catch((error: unknown) => {
    throw new Error(`The browser's push service refused (${messageOf(error)}). Check that it is on, and online.`);
  });
  return api.push.update({ subscription });
}

async function turnOff(api: Api): Promise<PushStatus> {
  const status = await api.push.turnOff();
  await (await (await worker)?.pushManager.getSubscription())?.unsubscribe();
  return status;
}
