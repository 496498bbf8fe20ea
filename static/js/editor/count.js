import { citationAt, FOOTNOTE_MARK, frontMatter, matchAt, mathAt } from "./notation.js";

const CHARACTERS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
const WORDS = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:(?:['’-]|(?<=\d)[.,](?=\d))[\p{L}\p{N}\p{M}]+)*/gu;
// Addresses of links, the numbers of a list and the line breaks of a cell are markup.
const MARKUP = /\]\([^)\n]*\)|^[ \t]*\d+[.)] |^```.*|<br ?\/?>/gm;

// The lines that open a diagram or a formula, each with those that close it.
const BLOCKS = new Map([["```mermaid", ["```"]], ...["$$", "\\["].map((line) => [line, ["$$", "\\]", ""]])]);

/** Formulas, citations and footnotes' marks are not words. */
function withoutNotation(line) {
  let [kept, done] = ["", 0];
  for (const { 0: opening, index } of line.matchAll(/\\.|[$[]/g)) {
    if (index < done) continue;
    const found =
      opening === "["
        ? (matchAt(FOOTNOTE_MARK, line, index)?.[0] ?? citationAt(line, index))
        : mathAt(line, index);
    if (found) [kept, done] = [`${kept}${line.slice(done, index)} `, index + found.length];
  }
  return kept + line.slice(done);
}

/** Gives a function that takes a text's lines in turn, and tells whether each is outside diagrams and formulas. */
function proseLines() {
  let closing;
  return (line) => {
    const wasOpen = closing;
    closing = wasOpen ? !wasOpen.includes(line) && wasOpen : line.length < 11 && BLOCKS.get(line);
    return !wasOpen && !closing;
  };
}

/** As publishers count: each Chinese character is one, and so is each word of a language with spaces. */
export function countWords(markdown) {
  const text = markdown.split("\n").filter(proseLines()).map(withoutNotation).join("\n").replace(MARKUP, " ");
  const characters = text.match(CHARACTERS)?.length ?? 0;
  return characters + (text.replace(CHARACTERS, " ").match(WORDS)?.length ?? 0);
}

/** Where the text begins whose words count: after any front matter. */
export const countedFrom = (doc) => frontMatter((from, to) => doc.sliceString(from, to)).length;

let counted = new Map();

/** The words before each line, and last those of the whole text. Only lines that have changed are counted again. */
export function runningCounts(doc) {
  const known = counted;
  counted = new Map();
  // The last line of front matter has no words.
  const first = doc.lineAt(countedFrom(doc)).number;
  const totals = Array(first).fill(0);
  const isProse = proseLines();
  for (const line of doc.iterLines(first)) {
    counted.set(line, known.get(line) ?? countWords(line));
    totals.push(totals.at(-1) + (isProse(line) ? counted.get(line) : 0));
  }
  return totals;
}
