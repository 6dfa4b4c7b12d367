import "./markdown-renderer.css";
import { memo } from "react";
import type { ReactNode } from "react";
import ReactMarkdown from "react-markdown";
import type { Components, ExtraProps } from "react-markdown";
import remarkGfm from "remark-gfm";
import remend from "remend";
import { CopyButton } from "./copy-button.tsx";
import { Highlighted } from "./highlight.tsx";
import { linkMentions, markElements } from "./markdown-plugins.ts";
import { ReplyLink, ReplyPicture } from "./reply-links.tsx";

const REMARK = [remarkGfm, linkMentions];
const REHYPE = [markElements];

const COMPONENTS: Components = {
  a: ReplyLink,
  img: ReplyPicture,
  table: ({ children }) => (
    <div className="markdown-table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  pre: CodeBlock,
  // A task list's boxes only show a state.
  input: ({ checked }) => (
    <span role="img" aria-label={checked ? "Done" : "To do"}>
      {checked ? "☑" : "☐"}
    </span>
  ),
};

function CodeBlock({ node }: ExtraProps): ReactNode {
  const code = node?.children.find((child) => child.type === "element");
  const text = (code?.children.find((child) => child.type === "text")?.value ?? "").replace(/\n$/, "");
  const language = /^language-([\w+#-]+)/.exec(String(code?.properties.className ?? ""))?.[1];
  return (
    <div className="markdown-code" dir="ltr">
      <div className="markdown-code-head">
        <span className="clip">{language ?? "text"}</span>
        <CopyButton text={text} />
      </div>
      <pre tabIndex={0}>
        <code>
          <Highlighted text={text} language={language} />
        </code>
      </pre>
    </div>
  );
}

/** `ReplyLink` judges each address, and the library would empty one such as `main.ts:12`. */
const asItIs = (url: string): string => url;

export const MarkdownRenderer = memo(function MarkdownRenderer(props: {
  text: string;
  streaming?: boolean;
}): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={REMARK} rehypePlugins={REHYPE} urlTransform={asItIs} components={COMPONENTS}>
        {props.streaming ? remend(props.text, { linkMode: "text-only" }) : props.text}
      </ReactMarkdown>
    </div>
  );
});
