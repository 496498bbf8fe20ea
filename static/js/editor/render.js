import { cjkFriendly, MarkdownIt } from "../../vendor/editor.js";

// As on the server: no raw HTML, and no image from another host, whose address could carry text there.
export const isStoredImage = (address) => /^\/api\/v1\/images\/[\w-]+$/.test(address);

// The content security policy refuses the style attribute that would align a table's column.
function alignByClass({ tokens }) {
  for (const token of tokens) {
    const style = token.attrGet("style");
    if (style) token.attrs = [["class", style.replace("text-align:", "align-")]];
  }
}

// Past its limit on nesting the parser drops the rest of the text, so what would go deeper is a paragraph.
function keepDeepText({ block, options }) {
  const paragraph = block.ruler.getRules("").at(-1);
  const tooDeep = (state, ...rest) => state.level + 2 >= options.maxNesting && paragraph(state, ...rest);
  block.ruler.before("table", "too_deep", tooDeep);
}

// A row is one line, so a line break in a cell is written <br>, as on GitHub.
export const CELL_BREAK = /<br ?\/?>/gi;

function breaksInCells({ tokens, Token }) {
  const split = (token) =>
    token.content
      .split(CELL_BREAK)
      .flatMap((content) => [
        new Token("hardbreak", "br", 0),
        Object.assign(new Token("text", "", 0), { content }),
      ])
      .slice(1);
  for (const [index, inline] of tokens.entries()) {
    if (["th_open", "td_open"].includes(tokens[index - 1]?.type))
      inline.children = inline.children.flatMap((token) => (token.type === "text" ? split(token) : token));
  }
}

function newParser() {
  const parser = new MarkdownIt({ breaks: true }).use(cjkFriendly).use(keepDeepText);
  parser.core.ruler.push("align_by_class", alignByClass);
  parser.core.ruler.after("inline", "breaks_in_cells", breaksInCells);
  return parser;
}

const withoutImages = newParser().disable("image");
export const renderMarkdown = (text) => withoutImages.render(text);

/** One line's words, without their marks. */
export const plainText = (line) =>
  withoutImages
    .parseInline(line, {})[0]
    .children.map((token) => token.content)
    .join("");

export function renderForPrint(text) {
  const parser = newParser();
  const { image } = parser.renderer.rules;
  parser.renderer.rules.image = (tokens, index, ...rest) =>
    isStoredImage(tokens[index].attrGet("src"))
      ? image(tokens, index, ...rest)
      : parser.utils.escapeHtml(tokens[index].content);
  return parser.render(text);
}

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}
