import { type ReactNode, useState } from "react";
import { useConnection } from "../../connection/hooks.ts";
import { countOf } from "../../lib/format.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath } from "../../lib/routes.ts";
import { Sheet } from "../../ui/sheet.tsx";
import { asMessage, type Comment, useComments } from "./comments.ts";

/** Sends a session's comments as one message. It is hidden while there are none. */
export function CommentsBar({ sessionId }: { sessionId: string }): ReactNode {
  const { outbox } = useConnection();
  const { comments, remove } = useComments(sessionId);
  const [isListed, setListed] = useState(false);
  if (comments.length === 0) return null;

  function send(): void {
    outbox.add(sessionId, asMessage(comments));
    remove(comments.map(({ id }) => id));
    navigate(chatPath(sessionId));
  }

  return (
    <div className="comments-bar">
      <button type="button" className="button quiet" aria-haspopup="dialog" onClick={() => setListed(true)}>
        {countOf(comments.length, "comment")}
      </button>
      <button type="button" className="button primary" onClick={send}>
        Send as one message
      </button>
      {isListed && (
        <Sheet title="Comments" onClose={() => setListed(false)}>
          {comments.map((comment) => (
            <CommentNote key={comment.id} comment={comment} onRemove={() => remove([comment.id])} />
          ))}
        </Sheet>
      )}
    </div>
  );
}

export function CommentNote({
  comment: { place, text },
  onRemove,
}: {
  comment: Comment;
  onRemove: () => void;
}): ReactNode {
  return (
    <div className="comment">
      <p className="row-text">
        <span className="row-detail clip">{place}</span>
        <span className="verbatim" dir="auto">
          {text}
        </span>
      </p>
      <button type="button" className="button quiet" aria-label={`Remove the comment on ${place}`} onClick={onRemove}>
        Remove
      </button>
    </div>
  );
}
