import { cjkFriendly, MarkdownIt } from "../../vendor/editor.js";

// As on the server: no raw HTML, and no images, whose address could carry text to another host.
const parser = new MarkdownIt({ breaks: true }).use(cjkFriendly).disable("image");

// The content security policy refuses the style attribute that would align a table's column.
parser.core.ruler.push("align_by_class", ({ tokens }) => {
  for (const token of tokens) {
    const style = token.attrGet("style");
    if (style) token.attrs = [["class", style.replace("text-align:", "align-")]];
  }
});

export const renderMarkdown = (text) => parser.render(text);

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}
