// CommonMark wants a space outside a marker that has punctuation inside, and Chinese has no spaces.
export const CJK = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\uff00-\uffef]/u;
const PUNCTUATION = /[\p{P}\p{S}]/u;
const STAR = 42;
const EMPHASIS = { resolve: "Emphasis", mark: "EmphasisMark" };
const STRONG = { resolve: "StrongEmphasis", mark: "EmphasisMark" };
const paragraphs = new WeakMap();

/** Whether a marker with `inner` on the side of its text can start or end emphasis. */
function flanks(inner, outer) {
  if (/\s/.test(inner)) return false;
  return CJK.test(inner + outer) || !PUNCTUATION.test(inner) || /\s/.test(outer) || PUNCTUATION.test(outer);
}

// The stock markers cannot pair with these, so in a paragraph with such text this rule takes all asterisks.
function parse(context, next, start) {
  if (next !== STAR) return -1;
  if (!paragraphs.has(context)) paragraphs.set(context, { applies: CJK.test(context.text), triples: 0 });
  const paragraph = paragraphs.get(context);
  if (!paragraph.applies) return -1;
  let end = start;
  while (context.char(end) === STAR) end++;
  const before = [...context.slice(Math.max(start - 2, context.offset), start)].at(-1) ?? " ";
  const after = [...context.slice(end, end + 2)][0] ?? " ";
  const add = (type, from, to) =>
    context.addDelimiter(type, from, to, flanks(after, before), flanks(before, after));
  if (end - start < 3) return add(end - start === 1 ? EMPHASIS : STRONG, start, end);
  if (end - start > 3) return end;
  const closes = paragraph.triples++ % 2;
  const middle = add(closes ? STRONG : EMPHASIS, start, start + 1 + closes);
  return add(closes ? EMPHASIS : STRONG, middle, end);
}

export const cjkEmphasis = { parseInline: [{ name: "CjkEmphasis", parse, before: "Emphasis" }] };
