import "./request-card.css";
import { useRef, useState } from "react";
import type { ReactNode } from "react";
import type { Answer, OpenRequest, RequestOption } from "../../../protocol/request.ts";
import { plainText, revealControls } from "../../../protocol/text.ts";
import { useLink } from "../connection/hooks.ts";
import { terminalPath } from "../lib/routes.ts";
import { storageSlot } from "../lib/storage.ts";
import { useTapGuard } from "../lib/tap-guard.ts";
import { Callout } from "../ui/callout.tsx";
import { ToolInput } from "../ui/code.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { Elapsed } from "../ui/time.tsx";
import { useAnswering } from "./answering.ts";
import { OptionButtons } from "./option-buttons.tsx";
import { OptionCovers } from "./option-covers.tsx";
import { isComplete, toAnswers } from "./question-replies.ts";
import { Questions } from "./questions.tsx";
import { ReasonForm } from "./reason-form.tsx";
import { RequestBody } from "./request-body.tsx";
import { readRequestDraft, saveRequestDraft } from "./request-drafts.ts";
import type { RequestDraft } from "./request-drafts.ts";

const DRAFTS = storageSlot("request-drafts");

interface Props {
  request: OpenRequest;
  /** Names the request's session, on screens where that is not obvious. */
  origin?: ReactNode;
  /** How many more wait behind it. */
  behind?: number;
}

/** Key it by the request's id, so that the next request starts guarded, and with its own draft. */
export function RequestCard({ request, origin, behind = 0 }: Props): ReactNode {
  const questions = request.questions ?? [];
  const [draft, setDraft] = useState(() => readRequestDraft(DRAFTS, request));
  const { replies } = draft;
  const explaining = request.options.find(({ id }) => id === draft.explaining);
  const { answer, locked, error, clearError } = useAnswering(request.id, () => saveRequestDraft(DRAFTS, request));
  const actions = useRef<HTMLDivElement>(null);
  const guarded = useTapGuard(actions);
  const hasNoTerminal = useLink(({ sessions: { [request.sessionId]: session } }) => {
    return session?.hasTerminal === false || session?.state === "saved";
  });
  const title = revealControls(request.title);
  const Heading = origin ? "h3" : "h2";
  const noun = request.kind === "plan" ? "feedback" : "a reason";

  function change(part: Partial<RequestDraft>): void {
    const changed = { ...draft, ...part };
    setDraft(changed);
    saveRequestDraft(DRAFTS, request, changed);
    clearError();
  }

  function choose(option: RequestOption, text?: string): void {
    const body: Answer = { option: option.id, text };
    answer(option.id === "submit" && questions.length > 0 ? { ...body, answers: toAnswers(replies) } : body);
  }

  return (
    <section className="request" aria-label={`Request: ${title}`}>
      {origin}
      <header className="request-head">
        <Heading>{title}</Heading>
        <span className="row-detail">
          {behind > 0 && `1 of ${behind + 1} · `}
          <Elapsed since={request.since} />
        </span>
      </header>
      <RequestBody>
        {request.subagent && <p className="row-detail">Asked by the subagent {request.subagent}</p>}
        <RequestText request={request} />
        {request.tool && <ToolInput tool={request.tool} />}
        <Questions
          questions={questions}
          title={request.title}
          replies={replies}
          onChange={(changed) => change({ replies: changed })}
          disabled={locked}
        />
      </RequestBody>
      {!explaining && <OptionCovers options={request.options} />}
      <Callout>{error}</Callout>
      <div ref={actions} className="request-actions">
        {explaining ? (
          <ReasonForm
            option={explaining}
            noun={noun}
            disabled={locked}
            onSubmit={(text) => choose(explaining, text)}
            text={draft.text}
            onChange={(text) => change({ text })}
            onCancel={() => change({ explaining: undefined })}
          />
        ) : (
          <OptionButtons
            options={request.options}
            noun={noun}
            isDisabled={({ id }) => locked || guarded || (id === "submit" && !isComplete(questions, replies))}
            onChoose={choose}
            onExplain={({ id }) => change({ explaining: id })}
          />
        )}
        {!explaining &&
          !hasNoTerminal &&
          !request.isOptional &&
          (request.kind === "dialog" || request.options.length === 0) && (
            <RouteLink className="button quiet" to={terminalPath(request.sessionId)}>
              Open terminal
            </RouteLink>
          )}
      </div>
    </section>
  );
}

function RequestText({ request: { kind, text, isOptional } }: { request: OpenRequest }): ReactNode {
  if (!text) return null;
  if (kind === "plan") return <Markdown text={text} />;
  if (kind === "dialog" && !isOptional) return <p className="verbatim request-dialog">{plainText(text)}</p>;
  return <p className="muted verbatim">{revealControls(text)}</p>;
}
