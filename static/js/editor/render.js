import { cjkFriendly, footnotes, MarkdownIt } from "../../vendor/editor.js";
import { frontMatter, isDiagram, notationPlugin } from "./notation.js";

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

// As in cocreate/text/commonmark.py. typeset.js draws these elements.
const HTML = {
  math_inline: (tex) => `<tex-math>${tex}</tex-math>`,
  math_inline_double: (tex) => `<tex-math display>${tex}</tex-math>`,
  math_block: (tex) => `<p><tex-math display>${tex}</tex-math></p>\n`,
  diagram: (source) => `<mermaid-diagram>${source}</mermaid-diagram>\n`,
  citation: (source) => `<cited-works>${source}</cited-works>`,
  footnote_ref: (label) => `<sup class="footnote-mark">${label}</sup>`,
  footnote_reference_open: (label) => `<div class="footnote" data-label="${label}">\n`,
  footnote_reference_close: () => "</div>\n",
};

// One that is still streaming has no closing line yet, and stays code until it has.
function diagrams({ tokens }) {
  for (const token of tokens.filter(({ type, info }) => type === "fence" && isDiagram(info))) {
    const lines = token.content.replace(/\n$/, "").split("\n").length;
    if (token.content && token.map[1] - token.map[0] === lines + 2) token.type = "diagram";
  }
}

function notation(parser) {
  parser.use(footnotes).disable(["footnote_inline", "footnote_tail"]).use(notationPlugin);
  parser.core.ruler.push("diagrams", diagrams);
  for (const [kind, html] of Object.entries(HTML))
    parser.renderer.rules[kind] = (tokens, index) =>
      html(parser.utils.escapeHtml(tokens[index].meta?.label ?? tokens[index].content));
}

function newParser() {
  const parser = new MarkdownIt({ breaks: true }).use(cjkFriendly).use(keepDeepText).use(notation);
  parser.core.ruler.push("align_by_class", alignByClass);
  // A wide one scrolls by itself, which takes the focus to do by keyboard.
  parser.renderer.rules.table_open = () => '<table tabindex="0">\n';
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
  return parser.render(text.slice(frontMatter((from, to) => text.slice(from, to)).length));
}

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}
