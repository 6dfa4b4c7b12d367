import { memo } from "react";
import type { ReactNode } from "react";
import type { Item, TextItem, ToolItem } from "../../../../../protocol/item.ts";
import { oneLine, plainText } from "../../../../../protocol/text.ts";
import { usersWords } from "../../../../../protocol/tool-text.ts";
import { withoutUploads } from "../../../../../protocol/upload-rules.ts";
import { useStore } from "../../../lib/store.ts";
import { Icon } from "../../../ui/icon.tsx";
import { Markdown } from "../../../ui/markdown.tsx";
import { useRemembered, useTimelineScope } from "./context.ts";
import { Fold } from "./fold.tsx";
import { KindIcon } from "./kind-icon.tsx";
import { More } from "./more.tsx";
import { Pictures } from "./pictures.tsx";
import { PromptText } from "./prompt-text.tsx";
import { useSubagentSteps } from "./subagent-steps.ts";
import { ToolRow } from "./tool-row.tsx";

const LONG_PROMPT = /^(?:[^]{1200}|(?:.*\n){20})/;

type OpenPrompt = ((prompt: TextItem) => void) | undefined;

interface RowProps {
  onOpenPrompt?: OpenPrompt;
  items: readonly Item[];
  index: number;
  /** It is a tool call that waits for the user. */
  held?: boolean;
  /** It is part of a run, under that one's row. */
  joinsAbove?: true;
  /** What stands above the item, and below it. */
  above?: ReactNode;
  children?: ReactNode;
}

/** Neighbouring folds join into one card. */
export function ItemRow({
  items,
  index,
  held = false,
  joinsAbove,
  onOpenPrompt,
  above,
  children,
}: RowProps): ReactNode {
  const item = items[index];
  const joins = (upper: Item | undefined, lower: Item | undefined): true | undefined =>
    (isFold(upper) && isFold(lower) && !(upper?.kind === "tool" && usersWords(upper))) || undefined;
  return (
    <div
      className="entry"
      data-joins-above={joinsAbove ?? joins(items[index - 1], item)}
      data-joins-below={joins(item, items[index + 1])}
    >
      {above}
      {item && <ItemView item={item} held={held} onOpenPrompt={onOpenPrompt} />}
      {children}
    </div>
  );
}

export function isFold(item: Item | undefined): boolean {
  return item?.kind === "tool" || item?.kind === "thinking";
}

const ItemView = memo(function ItemView({
  item,
  held,
  onOpenPrompt,
}: {
  item: Item;
  held: boolean;
  onOpenPrompt: OpenPrompt;
}): ReactNode {
  switch (item.kind) {
    case "user":
      return <Prompt item={item} onOpen={item.provisional ? undefined : onOpenPrompt} />;
    case "assistant":
      return (
        <article className="reply" aria-label="Reply">
          <Markdown text={item.text} streaming={item.provisional} />
          <Pictures item={item} />
          {item.interrupted && <p className="row-detail">Stopped before it finished</p>}
        </article>
      );
    case "thinking":
      return (
        <Fold
          id={item.id}
          label="Thinking"
          head={
            <>
              <KindIcon kind="thinking" />
              <span className="fold-kind">Thinking</span>
              <span className="fold-summary muted clip">{oneLine(item.text, 120).replaceAll("**", "")}</span>
            </>
          }
        >
          <div className="thinking">
            <Markdown text={item.text} streaming={item.provisional} />
          </div>
        </Fold>
      );
    case "tool":
      return (
        <ToolRow tool={item} held={held}>
          {item.category === "subagent" && item.place && <Steps tool={item} place={item.place} />}
        </ToolRow>
      );
    case "notice":
      return (
        <article className={`notice notice-${item.isDivider ? "divider" : item.level} verbatim`} aria-label="Notice">
          {plainText(item.text)}
        </article>
      );
    default:
      // A newer daemon may know more kinds.
      return null;
  }
});

function Prompt({ item, onOpen }: { item: TextItem; onOpen: OpenPrompt }): ReactNode {
  const [open, setOpen] = useRemembered(`open ${item.id}`, () => false);
  const long = useTimelineScope().hitId !== item.id && LONG_PROMPT.test(withoutUploads(item.text));
  return (
    <>
      <div className="prompt-row">
        {onOpen && (
          <button
            type="button"
            className="prompt-more"
            aria-label="Edit or fork"
            aria-haspopup="dialog"
            onClick={() => onOpen(item)}
          >
            <Icon name="edit" size={15} />
          </button>
        )}
        <article className="bubble" aria-label="Prompt">
          <Pictures item={item} />
          <div className={long && !open ? "verbatim bubble-cut" : "verbatim"}>
            <PromptText item={item} />
          </div>
        </article>
      </div>
      {long && (
        <button type="button" className="button quiet bubble-more" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </>
  );
}

/** What a subagent did itself. */
function Steps({ tool, place }: { tool: ToolItem; place: string }): ReactNode {
  const { reading, error } = useSubagentSteps(tool, place);
  const { timeline } = useStore(reading.stretch);
  if (!timeline) return <p className="row-detail">{error ?? "Loading its steps…"}</p>;
  if (timeline.items.length === 0) return <p className="row-detail">No steps are saved yet.</p>;
  return (
    <div className="steps" role="group" aria-label="Subagent's steps">
      {timeline.before && <More reading={reading} direction="before" />}
      {timeline.items.map(({ id }, index) => (
        <ItemRow key={id} items={timeline.items} index={index} />
      ))}
    </div>
  );
}
