import type { ReactNode } from "react";
import type { RequestOption } from "../../../protocol/request.ts";
import { revealControls } from "../../../protocol/text.ts";

/** Stands outside the part of the card that scrolls, so that nobody grants more than they have seen. */
export function OptionCovers({ options }: { options: readonly RequestOption[] }): ReactNode {
  return options.map(
    ({ id, label, covers }) =>
      covers && (
        <p key={id} className="request-covers">
          <b>{label}</b> covers {revealControls(covers)}.
        </p>
      ),
  );
}
