import type { ReactNode } from "react";
import type { RequestOption } from "../../../protocol/request.ts";
import { revealControls } from "../../../protocol/text.ts";

/** Says what each option grants. It is outside the scrolling part of the card, so that it is always seen. */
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
