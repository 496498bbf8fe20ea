const CHARACTERS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
const WORDS = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:(?:['’-]|(?<=\d)[.,](?=\d))[\p{L}\p{N}\p{M}]+)*/gu;
// Addresses of links, the numbers of a list and the line breaks of a cell are markup.
const MARKUP = /\]\([^)\n]*\)|^[ \t]*\d+[.)] |^```.*|<br ?\/?>/gm;

/** As publishers count: each Chinese character is one, and so is each word of a language with spaces. */
export function countWords(markdown) {
  const text = markdown.replace(MARKUP, " ");
  const characters = text.match(CHARACTERS)?.length ?? 0;
  return characters + (text.replace(CHARACTERS, " ").match(WORDS)?.length ?? 0);
}

let counted = new Map();

/** The words before each line, and last those of the whole text. Only lines that have changed are counted again. */
export function runningCounts(doc) {
  const known = counted;
  counted = new Map();
  const totals = [0];
  for (const line of doc.iterLines()) {
    counted.set(line, known.get(line) ?? countWords(line));
    totals.push(totals.at(-1) + counted.get(line));
  }
  return totals;
}
