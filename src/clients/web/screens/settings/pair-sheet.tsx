import type { ReactNode } from "react";
import { encode } from "uqr";
import type { Pairing } from "../../../../protocol/machine.ts";
import { isLocal } from "../../device/address.ts";
import { Callout } from "../../ui/callout.tsx";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Sheet } from "../../ui/sheet.tsx";

export function PairSheet({
  pairing: { url, code, trust },
  onClose,
}: {
  pairing: Pairing;
  onClose: () => void;
}): ReactNode {
  // A daemon behind a tunnel that it was not told of knows only its loopback address.
  const link = isLocal(url) ? `${location.origin}/pair#${code}` : url;
  return (
    <Sheet title="Pair a device" onClose={onClose}>
      {trust && (
        <>
          <p className="muted settings-words">A new device must first trust the certificate. Scan this with it.</p>
          <QrCode link={trust.url} label="QR code for trusting the certificate" />
        </>
      )}
      <p className="muted settings-words">
        {trust ? "Then scan" : "Scan"} this, or type the code at {new URL(link).origin}. It works once, for ten minutes.
      </p>
      <Callout tone="warning">
        {isLocal(link)
          ? "Only this computer can open that address. Run `codetap --tailscale` or `codetap --host 0.0.0.0`."
          : undefined}
      </Callout>
      <QrCode link={link} label="Pairing QR code" />
      <p className="settings-code">
        <code>{code}</code>
        <CopyButton text={code} />
      </p>
    </Sheet>
  );
}

function QrCode({ link, label }: { link: string; label: string }): ReactNode {
  const { data, size } = encode(link, { border: 3 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg className="settings-qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={label}>
      <path d={squares.join("")} />
    </svg>
  );
}
