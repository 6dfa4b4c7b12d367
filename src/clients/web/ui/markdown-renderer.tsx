import "./markdown-renderer.css";
import { memo } from "react";
import type { ReactNode } from "react";
import ReactMarkdown from "react-markdown";
import type { Components, ExtraProps } from "react-markdown";
import remarkGfm from "remark-gfm";
import remend from "remend";
import { CopyButton } from "./copy-button.tsx";
import { Highlighted } from "./highlight.tsx";

const PLUGINS = [remarkGfm];

const COMPONENTS: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  // Fetching an image would tell its host what the agent put in the address.
  img: ({ src, alt }) => <OutsideLink href={src}>[image{alt ? `: ${alt}` : ""}]</OutsideLink>,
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
    <div className="markdown-code">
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

/** Agents also link to files on their machine; those addresses lead nowhere from here. */
function OutsideLink({ href, children }: { href: string | undefined; children: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export const MarkdownRenderer = memo(function MarkdownRenderer(props: {
  text: string;
  streaming?: boolean;
}): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {props.streaming ? remend(props.text, { linkMode: "text-only" }) : props.text}
      </ReactMarkdown>
    </div>
  );
});
