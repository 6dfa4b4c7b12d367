import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { appendToDraft, sessionDraft, useDraft } from "../../lib/draft.ts";
import { splitPath } from "../../lib/paths.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath } from "../../lib/routes.ts";
import { Form, keepFocus } from "../../ui/form.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { anchorOf, useComments } from "./comments.ts";
import type { Picked } from "./line-view.tsx";
import { lineRange, quoteLines } from "./lines.ts";

interface Props {
  session: Pick<Session, "sessionId" | "cwd">;
  root: string;
  picked: Picked;
  onDone: () => void;
}

/** For picked lines: a comment that waits for others, or a quotation in the composer. */
export function QuoteBar({ session: { sessionId, cwd }, root, picked: { path, lines }, onDone }: Props): ReactNode {
  const { add } = useComments(sessionId);
  const [text, setText] = useDraft(`comment.${sessionId}`);
  // An agent in a subfolder would look for a path from the root in the wrong place.
  const full = `${root}/${path}`;
  const quote = quoteLines(full.startsWith(`${cwd}/`) ? full.slice(cwd.length + 1) : full, lines);
  const place = `${splitPath(path).name}:${lineRange(lines)}`;

  function finish(): void {
    // Return the focus to the lines, so that the arrow keys continue from the pick.
    document.querySelector(".line-picked")?.closest<HTMLElement>(".lines")?.focus({ preventScroll: true });
    onDone();
  }

  function comment(): void {
    const last = lines.at(-1);
    if (!last || !text.trim()) return;
    add({ path, anchor: anchorOf(last), place, quote, text: text.trim() });
    setText("");
    finish();
  }

  function toComposer(): void {
    appendToDraft(sessionDraft(sessionId), quote + text);
    setText("");
    onDone();
    navigate(chatPath(sessionId));
  }

  return (
    <Form className="bottom-bar quote-bar" onSubmit={comment}>
      <TextBox label="Comment" placeholder={`Comment on ${place}`} value={text} onChange={setText} />
      <p className="row-detail clip" aria-live="polite">
        {place}
      </p>
      <button type="button" className="button quiet" onClick={finish}>
        Cancel
      </button>
      <button type="button" className="button" onClick={toComposer}>
        Quote
      </button>
      <button type="submit" className="button primary" disabled={!text.trim()} onMouseDown={keepFocus}>
        Add
      </button>
    </Form>
  );
}
