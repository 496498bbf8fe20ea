// The page's text as cocreate/links/pieces.py has it, and the way between that and the page's elements.
const BETWEEN_BLOCKS = "\n\n";
// How much of the text before and after a selection is tried, for finding it once the document has changed.
const CONTEXTS = [
  [1000, 1000],
  [30, 30],
  [200, 0],
  [0, 200],
  [30, 0],
  [0, 30],
  [10, 10],
  [0, 0],
];

function* leaves(element) {
  for (const node of element.childNodes) {
    if (node.nodeType === Node.TEXT_NODE) yield { node, shown: node.data };
    else if (node.localName === "br") yield { node, shown: "\n" };
    else if (node.dataset?.as) yield { node, shown: node.dataset.as };
    else yield* leaves(node);
  }
}

export class PageText {
  constructor(article) {
    this.article = article;
    this.leaves = [];
    this.text = "";
    article.querySelectorAll("[data-block]").forEach((block, index) => {
      if (index) this.text += BETWEEN_BLOCKS;
      for (const leaf of leaves(block)) {
        this.leaves.push({ ...leaf, start: this.text.length });
        this.text += leaf.shown;
      }
    });
  }

  /** What the server needs to find a range. Null if that holds none of the document's words. */
  describe(range) {
    const touched = this.leaves.filter(({ node }) => range.intersectsNode(node));
    if (!touched.length) return null;
    const [first, last] = [touched[0], touched.at(-1)];
    const isCut = ({ node }, container) => node === container && node.nodeType === Node.TEXT_NODE;
    let from = first.start + (isCut(first, range.startContainer) ? range.startOffset : 0);
    const to = last.start + (isCut(last, range.endContainer) ? range.endOffset : last.shown.length);
    const selected = this.text.slice(from, to);
    const quote = selected.trim();
    if (!quote) return null;
    from += selected.indexOf(quote);
    // The server counts code points, and cannot read half of one.
    const before = [...this.text.slice(0, from)];
    const after = [...this.text.slice(from + quote.length, from + quote.length + 2002)];
    const contexts = CONTEXTS.map(([left, right]) => [
      before.slice(Math.max(before.length - left, 0)).join(""),
      after.slice(0, right).join(""),
    ]).filter(([left, right]) => this.isUnique(left + quote + right));
    return { quote, start: before.length, fingerprint: this.article.dataset.fingerprint, contexts };
  }

  isUnique(passage) {
    return this.text.indexOf(passage) === this.text.lastIndexOf(passage);
  }

  /** Of a passage whose ends the server has counted, in code points. */
  rangeOf(start, end) {
    this.points ??= [...this.text];
    const [from, to] = [start, end].map((place) => this.points.slice(0, place).join("").length);
    if (from >= to) return null;
    const first = this.leaves.findLast((leaf) => leaf.start <= from);
    const last = this.leaves.findLast((leaf) => leaf.start < to);
    // An end can lie between two blocks.
    const within = (leaf, place) => Math.min(place - leaf.start, leaf.shown.length);
    const range = new Range();
    if (first.node.nodeType === Node.TEXT_NODE) range.setStart(first.node, within(first, from));
    else range.setStartBefore(first.node);
    if (last.node.nodeType === Node.TEXT_NODE) range.setEnd(last.node, within(last, to));
    else range.setEndAfter(last.node);
    return range;
  }
}
