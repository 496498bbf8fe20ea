// Footnotes, maths, citations and front matter for the editor's parser.
import { tags } from "../../vendor/editor.js";
import { citationAt, FOOTNOTE_MARK, frontMatter, matchAt, mathAt, mathBlock } from "./notation.js";

export const FOOTNOTE_LABEL = /\[\^([^\] \n]{1,200})\]:/y;
const DESTINATION = /\([^\s)]{0,2000}(?:\s+"[^"]{0,2000}")?\)/y;
const FOOTNOTE_INDENT = 4;
const [BANG, DOLLAR, BRACKET, BACKSLASH] = [..."!$[\\"].map((each) => each.charCodeAt(0));

function bracketed(text, at) {
  const mark = matchAt(FOOTNOTE_MARK, text, at)?.[0];
  const length = (mark ?? citationAt(text, at))?.length;
  return length && !matchAt(DESTINATION, text, at + length) && [mark ? "FootnoteMark" : "Citation", length];
}

function parseInline(context, next, start) {
  const at = start - context.offset;
  // Or it would begin an image.
  if (next === BANG) return bracketed(context.text, at + 1) ? start + 1 : -1;
  let found = next === BRACKET && bracketed(context.text, at);
  if (next === DOLLAR || next === BACKSLASH) found = ["Math", mathAt(context.text, at)?.length];
  return found?.[1] ? context.addElement(context.elt(found[0], start, start + found[1])) : -1;
}

/** The formula that begins at `at` in the first of `lines`. Marks of a quotation before it are on the others too. */
export function mathBlockIn([first, ...others], at) {
  const marks = new RegExp(`^(?:\\s*>){0,${first.slice(0, at).split(">").length - 1}}`);
  return mathBlock((index) => (index ? others[index - 1]?.replace(marks, "") : first.slice(at)));
}

function mathAhead({ input, lineStart }, line) {
  if (!["$$", "\\["].includes(line.text.slice(line.pos, line.pos + 2))) return null;
  const ahead = input.read(lineStart, Math.min(input.length, lineStart + 12_000));
  return mathBlockIn(ahead.split("\n"), line.pos);
}

function parseMathBlock(context, line) {
  const found = mathAhead(context, line);
  if (!found) return false;
  const from = context.lineStart + line.pos;
  for (let count = 1; count < found.lines; count++) context.nextLine();
  const to = context.lineStart + line.text.length;
  context.nextLine();
  context.addElement(context.elt("MathBlock", from, to));
  return true;
}

function parseFootnote(context, line) {
  const label = matchAt(FOOTNOTE_LABEL, line.text, line.pos)?.[0];
  if (!label) return false;
  const from = context.lineStart + line.pos;
  context.startComposite("Footnote", line.pos);
  context.addElement(context.elt("FootnoteLabel", from, from + label.length));
  line.moveBase(line.skipSpace(line.pos + label.length));
  return null;
}

function continueFootnote(_, line) {
  if (line.next === -1) return true;
  if (line.indent < line.baseIndent + FOOTNOTE_INDENT) return false;
  line.moveBaseColumn(line.baseIndent + FOOTNOTE_INDENT);
  return true;
}

const frontMatterOf = (input) => frontMatter((from, to) => input.read(from, Math.min(to, input.length)));

function parseFrontMatter(context) {
  const found = context.lineStart === 0 && context.depth === 1 && frontMatterOf(context.input);
  if (!found) return false;
  for (const _line of found.split("\n")) context.nextLine();
  context.addElement(context.elt("FrontMatter", 0, found.length));
  return true;
}

/** Whether the text has gained or lost its front matter since these fragments were parsed. */
export const hasNewOpening = (input, [fragment]) =>
  Boolean(fragment) &&
  (fragment.tree.topNode.firstChild?.name === "FrontMatter") !== Boolean(frontMatterOf(input));

export const notationSyntax = {
  defineNodes: [
    { name: "FrontMatter", block: true },
    { name: "Math", style: tags.monospace },
    { name: "MathBlock", block: true },
    { name: "Citation", style: tags.url },
    { name: "FootnoteMark" },
    { name: "FootnoteLabel", style: tags.processingInstruction },
    { name: "Footnote", block: true, composite: continueFootnote },
  ],
  parseInline: [{ name: "Notation", parse: parseInline, before: "Escape" }],
  parseBlock: [
    { name: "FrontMatter", parse: parseFrontMatter, before: "FencedCode" },
    {
      name: "MathBlock",
      parse: parseMathBlock,
      endLeaf: (context, line) => Boolean(mathAhead(context, line)),
      before: "FencedCode",
    },
    {
      name: "Footnote",
      parse: parseFootnote,
      endLeaf: (_, line) => Boolean(matchAt(FOOTNOTE_LABEL, line.text, line.pos)),
      before: "FencedCode",
    },
  ],
};
