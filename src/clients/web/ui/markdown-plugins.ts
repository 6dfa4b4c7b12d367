import type { Element, Root } from "hast";
import type { Root as MarkdownRoot } from "mdast";
import { findAndReplace } from "mdast-util-find-and-replace";
import { destinationOf, destinationOfCode, MENTIONED } from "../lib/destinations.ts";

const PARAGRAPHS = /^(p|li|h\d|blockquote|td|th)$/;

/** Makes links of the files and servers that the text only mentions. */
export function linkMentions(): (tree: MarkdownRoot) => void {
  return (tree) =>
    findAndReplace(
      tree,
      [
        MENTIONED,
        (url: string) => !!destinationOf(url) && { type: "link", url, children: [{ type: "text", value: url }] },
      ],
      { ignore: ["link", "linkReference"] },
    );
}

/** Makes links of inline code that names a file or a server. It also sets the text direction of paragraphs and code. */
export function markElements(): (tree: Root) => void {
  return (tree) => mark(tree, false);
}

function mark(parent: Root | Element, isInLink: boolean): void {
  // A browser finds a list item's direction only in children that have none of their own.
  const holds = parent.type === "element" && ["li", "blockquote"].includes(parent.tagName);
  const first = holds && parent.children.find(({ type }) => type === "element");
  for (const [index, child] of parent.children.entries()) {
    if (child.type !== "element" || child.tagName === "pre") continue;
    if (PARAGRAPHS.test(child.tagName) && child !== first) child.properties.dir = "auto";
    mark(child, isInLink || child.tagName === "a");
    if (child.tagName !== "code") continue;
    child.properties.dir = "ltr";
    const href = child.children.find((text) => text.type === "text")?.value ?? "";
    if (!isInLink && destinationOfCode(href))
      parent.children[index] = { type: "element", tagName: "a", properties: { href }, children: [child] };
  }
}
