import type { ReactNode } from "react";
import type { Question } from "../../../protocol/request.ts";
import { joinFacts } from "../lib/format.ts";
import { ChoiceGroup } from "../ui/choice.tsx";
import { TextBox } from "../ui/text-box.tsx";
import { NO_REPLY, withChoice, withText } from "./question-replies.ts";
import type { Reply } from "./question-replies.ts";

interface Props {
  questions: readonly Question[];
  /** The heading above them, which a lone question need not repeat. */
  title: string;
  replies: readonly Reply[];
  onChange: (replies: Reply[]) => void;
  disabled: boolean;
}

export function Questions({ questions, title, replies, onChange, disabled }: Props): ReactNode {
  return questions.map((question, index) => {
    const reply = replies[index] ?? NO_REPLY;
    const change = (changed: Reply): void =>
      onChange(questions.map((_, other) => (other === index ? changed : (replies[other] ?? NO_REPLY))));
    const isTitle = questions.length === 1 && question.text === title;
    const hint = joinFacts(
      questions.length > 1 && `${index + 1} of ${questions.length}`,
      !isTitle && question.header,
      question.multiple && "Choose any",
    );
    return (
      <ChoiceGroup
        key={index}
        legend={
          <>
            {hint} <span className={isTitle ? "unseen" : "question-text verbatim"}>{question.text}</span>
          </>
        }
        choices={question.choices.map(({ label, description }) => ({ value: label, label, detail: description }))}
        chosen={reply.choices}
        multiple={question.multiple}
        disabled={disabled}
        onChoose={(label) => change(withChoice(question, reply, label))}
      >
        {question.freeText && (
          <div className="question-words">
            <TextBox
              label="Your own answer"
              placeholder="Your own answer"
              value={reply.text}
              onChange={(text) => change(withText(question, reply, text))}
            />
          </div>
        )}
      </ChoiceGroup>
    );
  });
}
