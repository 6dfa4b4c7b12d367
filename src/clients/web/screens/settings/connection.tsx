import type { ReactNode } from "react";
import { useConnection } from "../../connection/hooks.ts";
import { useDaemon } from "../../connection/queries.ts";
import { INSECURE_COST, otherAddress, pairAtOtherAddress } from "../../device/address.ts";
import { installOffer, isInstalled, isIos } from "../../device/install.ts";
import { useAction } from "../../lib/action.ts";
import { useStore } from "../../lib/store.ts";
import { Callout } from "../../ui/callout.tsx";
import { Fact, Section, SmallButton } from "./section.tsx";

const FIX =
  "On your computer, run `codetap --tailscale` if you use Tailscale, or else `codetap cert`. Then pair this device at the new address.";

export function Connection(): ReactNode {
  const { api } = useConnection();
  const other = otherAddress(useDaemon());
  const action = useAction();
  const safe = location.protocol === "https:" ? "Encrypted" : "On this computer";
  return (
    <Section title="Connection">
      <ul className="rows">
        {isSecureContext ? (
          <Fact title={safe} detail={location.origin} />
        ) : (
          <Fact title={<span className="settings-warning">Not encrypted</span>} detail={INSECURE_COST} />
        )}
        {!isSecureContext && !other?.startsWith("https:") && <Fact title="Turn on HTTPS" detail={FIX} />}
        {other && (
          <Fact title="CodeTap's address" detail={other}>
            <SmallButton label="Pair there" onClick={() => action.run(() => pairAtOtherAddress(api))} />
          </Fact>
        )}
        {isSecureContext && !isInstalled() && <Install />}
      </ul>
      <Callout>{action.error}</Callout>
    </Section>
  );
}

function Install(): ReactNode {
  const offer = useStore(installOffer);
  if (isIos()) {
    const steps =
      "Tap Share, then Add to Home Screen. The installed app starts unpaired: copy a code from Pair a device below, and paste it there.";
    return <Fact title="Install the app" detail={steps} />;
  }
  if (!offer) return null;
  return (
    <Fact title="Install the app" detail="It gets its own icon and window.">
      <SmallButton label="Install" onClick={() => void offer.prompt().finally(() => installOffer.set(undefined))} />
    </Fact>
  );
}
