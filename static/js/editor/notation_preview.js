// Formulas, diagrams, citations and footnotes on the page. Each shows its source while the cursor is in it.
import { Decoration, EditorView, WidgetType } from "../../vendor/editor.js";
import { isDiagram, matchAt, mathAt } from "./notation.js";
import { FOOTNOTE_LABEL, mathBlockIn } from "./notation_syntax.js";
import { element, plainText } from "./render.js";
import "./typeset.js";

/** One of the elements of typeset.js. */
class Typeset extends WidgetType {
  constructor(tag, source, display) {
    super();
    Object.assign(this, { tag, source, display });
  }
  eq({ tag, source, display }) {
    return tag === this.tag && source === this.source && display === this.display;
  }
  toDOM(view) {
    const drawn = element(this.tag, "", this.source);
    drawn.toggleAttribute("display", this.display);
    drawn.addEventListener("typeset", () => view.requestMeasure());
    return drawn;
  }
  updateDOM(drawn) {
    const fits = drawn.localName === this.tag && drawn.hasAttribute("display") === this.display;
    if (fits) drawn.change(this.source);
    return fits;
  }
  ignoreEvent() {
    return false;
  }
}

class FootnoteMark extends WidgetType {
  constructor(label, note = "") {
    super();
    Object.assign(this, { label, note });
  }
  eq({ label, note }) {
    return label === this.label && note === this.note;
  }
  toDOM() {
    return Object.assign(element("sup", "footnote-mark", this.label), { title: plainText(this.note) });
  }
  ignoreEvent() {
    return false;
  }
}

const footnotes = new WeakMap();

/** By its label, the first line of each footnote and where that ends. */
export function footnotesIn(doc) {
  if (footnotes.has(doc)) return footnotes.get(doc);
  const found = new Map();
  let to = -1;
  for (const line of doc.iterLines()) {
    to += line.length + 1;
    const label = line[0] === "[" && matchAt(FOOTNOTE_LABEL, line, 0);
    if (label) found.set(label[1], { note: line.slice(label[0].length, 1000).trim(), to });
  }
  footnotes.set(doc, found);
  return found;
}

/** The source, or nothing if the fence is for other code or is still open. */
function diagramIn(doc, node) {
  const info = node.getChild("CodeInfo");
  if (!info || !isDiagram(doc.sliceString(info.from, info.to)) || node.getChildren("CodeMark").length < 2)
    return "";
  const parts = node.getChildren("CodeText").map(({ from, to }) => doc.sliceString(from, to));
  return parts.join("").trim() && `${parts.join("")}\n`;
}

function widgetFor(doc, node) {
  const text = () => doc.sliceString(node.from, node.to).replace(/\n[\s>]*/g, "\n");
  if (node.name === "Citation") return new Typeset("cited-works", text(), false);
  if (node.name === "FootnoteLabel") return new FootnoteMark(text().slice(2, -2));
  if (node.name === "FootnoteMark") {
    const label = text().slice(2, -1);
    const footnote = footnotesIn(doc).get(label);
    return footnote && new FootnoteMark(label, footnote.note);
  }
  if (node.name === "Math") {
    const found = mathAt(text(), 0);
    return found && new Typeset("tex-math", found.tex, found.display);
  }
  if (node.name === "MathBlock") {
    const { from } = doc.lineAt(node.from);
    const found = mathBlockIn(doc.sliceString(from, node.to).split("\n"), node.from - from);
    return found && new Typeset("tex-math", found.tex, true);
  }
  const source = diagramIn(doc, node);
  return source && new Typeset("mermaid-diagram", source, true);
}

/** A view plugin may not hide a line break, so the widget takes the first line's place and the others are folded flat. */
function* covering(doc, { from, to }, widget) {
  let line = doc.lineAt(from);
  yield Decoration.replace({ widget }).range(from, Math.min(to, line.to));
  while (line.to < to) {
    line = doc.line(line.number + 1);
    if (line.length) yield Decoration.replace({}).range(line.from, Math.min(to, line.to));
    if (line.to <= to) yield Decoration.line({ class: "md-folded" }).range(line.from);
  }
}

const DRAWN = new Set(["Math", "MathBlock", "FencedCode", "Citation", "FootnoteMark", "FootnoteLabel"]);

/** What stands in the node's place, or else under its source as a preview. Null for a node of another kind. */
export function notationAt({ doc, selection }, { name, node }, editing) {
  const widget = DRAWN.has(name) && widgetFor(doc, node);
  if (!widget) return null;
  // What Find has found is selected while the focus is in its field.
  const { from, to, empty } = selection.main;
  const isFound = !empty && from >= node.from && to <= node.to;
  if (!editing(node) && !isFound) return { covers: true, ranges: [...covering(doc, node, widget)] };
  const isBlock = name === "MathBlock" || name === "FencedCode";
  return { covers: false, ranges: isBlock ? [Decoration.widget({ widget, side: 1 }).range(node.to)] : [] };
}

/** As a link opens, Ctrl and a click go from a mark to its footnote, and back. */
export const footnoteJumps = EditorView.domEventHandlers({
  mousedown({ target, ctrlKey, metaKey }, view) {
    if (!(ctrlKey || metaKey) || !target.matches(".footnote-mark")) return false;
    const { doc } = view.state;
    const mark = `[^${target.textContent}]`;
    const { to } = footnotesIn(doc).get(target.textContent) ?? {};
    if (to === undefined) return false;
    const isNote = doc.lineAt(view.posAtDOM(target)).to === to;
    const anchor = isNote ? doc.toString().indexOf(mark) + mark.length : to;
    view.dispatch({ selection: { anchor }, scrollIntoView: true });
    view.focus();
    return true;
  },
});

/** Its mark goes at the cursor, and the cursor to the footnote, at the end of the document. */
export function insertFootnote(view) {
  const { doc, selection } = view.state;
  const numbers = doc.toString().match(/(?<=\[\^)\d{1,6}(?=\])/g) ?? [];
  const mark = `[^${Math.max(0, ...numbers) + 1}]`;
  const ending = selection.main.to === doc.length ? "" : doc.sliceString(Math.max(doc.length - 2, 0));
  const gap = "\n".repeat(2 - ending.match(/\n*$/)[0].length);
  const changes = view.state.changes([
    { from: selection.main.to, insert: mark },
    { from: doc.length, insert: `${gap}${mark}: ` },
  ]);
  view.dispatch({
    changes,
    selection: { anchor: changes.newLength },
    scrollIntoView: true,
    userEvent: "input",
  });
  return true;
}
