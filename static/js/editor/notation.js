// Maths, citations and front matter in Markdown, by the rules of cocreate/text/notation.py, for both of the browser's parsers.
import { CJK } from "./cjk.js";

const INLINE_MATH = /\$(?!\s)((?:\\.|[^\\$`]){1,2000})(?<!\s)\$(?![0-9])/sy;
const DISPLAY_MATH = /\$\$((?:\\text\{(?:[^{}$`]{0,200}\$[^$`]{1,200}\$)+|\\.|[^\\$`]){1,10000})\$\$/sy;
const PARENTHESISED_MATH = /\\\(((?:\\[^()]|[^\\`]){1,2000})\\\)/y;
const BRACKETED_MATH = /\\\[((?:\\[^[\]]|[^\\`]){1,10000})\\\]/y;
const MOST_MATH_LINES = 200;
const EQUATION = /[=^]|(?<!\\)\\[a-zA-Z]|_.$/;
// As in $HOME/$USER, where it stops on a sign that ends no formula, and the second $ opens a name. But $k-$means.
const VARIABLES = /\$[\w{(][^\\$^]*(?:[/:_.,;=>"(@]|[\w}]{2}-)\$[a-zA-Z_{(]/y;

export const FOOTNOTE_MARK = /\[\^[^[\] \n]{1,200}\]/y;
const CITATION = /\[([^[\]\\`]{2,1000})\]/y;
const CITED = /^([^@]*?)(?<![a-zA-Z0-9])(-?)@([\p{L}\p{N}_]+(?:[:.#$%&+?<>~/-][\p{L}\p{N}_]+)*)([^@]*)$/u;

// As in an export. Prose can stand between two rules too, so each line must have YAML's form.
const FRONT_MATTER =
  /^---\n(?:[a-z_][\p{L}\p{N}_-]*|Title):(?: .*)?\n(?:(?:[\p{L}\p{N}_-]+:(?: .*)?|[ #].*|- .*)\n)*?(?:---|\.\.\.)(?=\n|$)/u;
const LONGEST_FRONT_MATTER = 20_000;

/** That of the text from which `read(from, to)` gives a part, or "". */
export const frontMatter = (read) =>
  (read(0, 4) === "---\n" && read(0, LONGEST_FRONT_MATTER).match(FRONT_MATTER)?.[0]) || "";

export function matchAt(pattern, text, at) {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const isPadded = (tex) => /^\s/.test(tex) && /\s$/.test(tex);
// Chinese has no spaces to show that two dollar signs are apart, so its characters stand for them.
const isProse = (text) => (CJK.test(text[0] + text.at(-1)) || text.includes("。")) && !EQUATION.test(text);
const formula = (found, display) =>
  found?.[1].trim() ? { tex: found[1].trim(), display, length: found[0].length } : null;

/** The formula that begins there, or null. */
export function mathAt(text, at) {
  const opening = text.slice(at, at + 2);
  if (opening === "$$" && text[at - 1] !== "$") return formula(matchAt(DISPLAY_MATH, text, at), true);
  if (opening === "\\(") return formula(matchAt(PARENTHESISED_MATH, text, at), false);
  if (opening === "\\[") {
    // Without the spaces it is Markdown's way to write a square bracket, as in \[sic\].
    const found = matchAt(BRACKETED_MATH, text, at);
    return found && isPadded(found[1]) ? formula(found, true) : null;
  }
  if (opening[0] !== "$" || /[0-9$]/.test(text[at - 1] ?? "")) return null;
  const found = matchAt(INLINE_MATH, text, at);
  return found && !isProse(found[1]) && !matchAt(VARIABLES, text, at) ? formula(found, false) : null;
}

/** The formula on lines of its own, or null. `lineAt(0)` is the first, without the marks of a quotation or a list. */
export function mathBlock(lineAt) {
  const opening = lineAt(0).slice(0, 2);
  if (opening !== "$$" && opening !== "\\[") return null;
  const [pattern, closing] = opening === "$$" ? [DISPLAY_MATH, "$$"] : [BRACKETED_MATH, "\\]"];
  const lines = [];
  do {
    lines.push(lineAt(lines.length)?.trim());
    if (!lines.at(-1)) return null;
  } while (lines.length < MOST_MATH_LINES && !lines.at(-1).includes(closing, lines.length === 1 ? 2 : 0));
  const text = lines.join("\n");
  const found = matchAt(pattern, text, 0);
  if (found?.[0] !== text || !found[1].trim()) return null;
  if (opening !== "$$" && !isPadded(found[1]) && !EQUATION.test(found[1])) return null;
  return { tex: found[1].trim(), lines: lines.length };
}

/** The citation that begins there, or null. It is none unless each of its parts has a key. */
export function citationAt(text, at) {
  const found = matchAt(CITATION, text, at);
  const parts = found?.[1].split(/[;；]/).map((part) => part.split("@").length === 2 && part.match(CITED));
  if (!parts?.every(Boolean)) return null;
  const works = parts.map(([, prefix, minus, key, suffix]) => ({
    key,
    prefix: prefix.trim(),
    suffix: suffix.trimEnd(),
    suppressAuthor: Boolean(minus),
  }));
  return { works, length: found[0].length };
}

export const isDiagram = (info) => /^\s*mermaid(\s|$)/i.test(info);

/** For markdown-it. */
export function notationPlugin({ inline, block }) {
  inline.ruler.before("escape", "math_inline", (state, silent) => {
    const found = "$\\".includes(state.src[state.pos]) && mathAt(state.src, state.pos);
    if (!found || state.pos + found.length > state.posMax) return false;
    if (!silent) state.push(found.display ? "math_inline_double" : "math_inline", "", 0).content = found.tex;
    state.pos += found.length;
    return true;
  });
  inline.ruler.after("image", "citation", (state, silent) => {
    // Silently, a link is looking for the end of its text, and would take this for a link inside it.
    const found = !silent && citationAt(state.src, state.pos);
    if (!found || state.pos + found.length > state.posMax) return false;
    state.push("citation", "", 0).content = state.src.slice(state.pos, state.pos + found.length);
    state.pos += found.length;
    return true;
  });
  function mathOnItsLines(state, start, end, silent) {
    const lineAt = (line) => state.src.slice(state.bMarks[line] + state.tShift[line], state.eMarks[line]);
    const isCode = state.sCount[start] - state.blkIndent >= 4;
    const found = !isCode && mathBlock((index) => (start + index < end ? lineAt(start + index) : ""));
    if (!found || silent) return Boolean(found);
    state.push("math_block", "", 0).content = found.tex;
    state.line = start + found.lines;
    return true;
  }
  block.ruler.before("table", "math_block", mathOnItsLines, { alt: ["paragraph", "blockquote", "list"] });
}
