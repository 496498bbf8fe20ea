// Live preview. Marks are hidden, never removed, and show again where the cursor or a suggested change is.
import { Decoration, EditorView, syntaxTree, ViewPlugin, WidgetType } from "../../vendor/editor.js";
import { footnoteJumps, notationAt } from "./notation_preview.js";
import { element, isStoredImage } from "./render.js";
import { suggestedChanges } from "./suggestions.js";
import { tableAt } from "./table_cells.js";

const HIDDEN = Decoration.replace({});
const INLINE_MARKS = new Set(["EmphasisMark", "StrikethroughMark", "CodeMark"]);
const allowedImages = new Set();

class Glyph extends WidgetType {
  constructor(className, text) {
    super();
    Object.assign(this, { className, text });
  }
  eq(other) {
    return other.className === this.className;
  }
  toDOM() {
    return element("span", this.className, this.text);
  }
  ignoreEvent() {
    return false;
  }
}

class Picture extends WidgetType {
  constructor(address, alt) {
    super();
    Object.assign(this, { address, alt });
  }
  eq(other) {
    return other.address === this.address && other.alt === this.alt;
  }
  toDOM(view) {
    const holder = element("span", "md-image");
    const show = () => {
      allowedImages.add(this.address);
      const image = Object.assign(new Image(), {
        src: this.address,
        alt: this.alt,
        referrerPolicy: "no-referrer",
      });
      image.onload = () => view.requestMeasure();
      holder.replaceChildren(image);
    };
    // A model can write an address that carries text to another host, so such an image waits for a click.
    if (isStoredImage(this.address) || allowedImages.has(this.address)) {
      show();
    } else {
      const label = interpolate(gettext("Load the image from %s"), [
        this.address.split("/")[2] ?? this.address,
      ]);
      holder.append(Object.assign(element("button", "button", label), { onclick: show }));
    }
    return holder;
  }
  ignoreEvent(event) {
    return event.target.tagName === "BUTTON";
  }
}

function decorate(view) {
  const { doc, selection } = view.state;
  const found = [];
  const drawn = new Set();
  const inView = ({ from, to }) => from <= view.viewport.to && to >= view.viewport.from;
  const busy = [...(view.hasFocus ? selection.ranges : []), ...suggestedChanges(view.state).filter(inView)];
  const editing = ({ from, to }) => busy.some((range) => range.from <= to && range.to >= from);
  const replace = (from, to, widget) => {
    // A view plugin may not hide a line break.
    if (from < to && to <= doc.lineAt(from).to)
      found.push((widget ? Decoration.replace({ widget }) : HIDDEN).range(from, to));
  };
  const styleLines = (from, to, className) => {
    for (let number = doc.lineAt(from).number; number <= doc.lineAt(to).number; number++) {
      found.push(Decoration.line({ class: className }).range(doc.line(number).from));
    }
  };

  function link(node) {
    const [open, close] = node.getChildren("LinkMark");
    const url = node.getChild("URL");
    if (!url || !close) return;
    const address = doc.sliceString(url.from, url.to);
    if (node.name === "Image") {
      if (!editing(node))
        replace(node.from, node.to, new Picture(address, doc.sliceString(open.to, close.from)));
      return;
    }
    if (open.to === close.from) return;
    found.push(
      Decoration.mark({ class: "md-link", attributes: { title: address } }).range(open.to, close.from),
    );
    if (editing(node)) return;
    replace(open.from, open.to);
    replace(close.from, node.to);
  }

  function style({ name, from, to, node }, visible) {
    const lines = (className) =>
      styleLines(Math.max(from, visible.from), Math.min(to, visible.to), className);
    if (/Heading\d$/.test(name)) styleLines(from, from, `md-h${name.at(-1)}`);
    else if (name === "Blockquote") lines("md-quote");
    else if (["FencedCode", "MathBlock", "Table"].includes(name)) lines("md-block");
    else if (name === "FrontMatter") lines("md-block md-front-matter");
    else if (name === "Footnote") lines("md-footnote");
    else if (name === "Link" || name === "Image") link(node);
    else if (name === "Escape" && !editing(node)) replace(from, from + 1);
    else if (INLINE_MARKS.has(name)) {
      if (node.parent.name !== "FencedCode" && !editing(node.parent)) replace(from, to);
    } else if (name === "ListMark") {
      if (node.parent.parent.name === "BulletList" && !editing(node))
        replace(from, to, new Glyph("md-bullet", "•"));
    } else if (editing(doc.lineAt(from))) return;
    else if (name === "HorizontalRule") replace(from, to, new Glyph("md-rule"));
    else if (name === "QuoteMark" || (name === "HeaderMark" && node.parent.name.startsWith("ATX"))) {
      replace(from, to + (doc.sliceString(to, to + 1) === " "));
    }
  }

  for (const visible of view.visibleRanges) {
    syntaxTree(view.state).iterate({
      ...visible,
      enter(node) {
        if (node.name === "Table" && tableAt(view.state, node.from)) return true;
        const notation = notationAt(view.state, node, editing);
        // A node that spans two visible ranges is met twice.
        if (notation && !drawn.has(node.from)) found.push(...notation.ranges);
        if (notation) drawn.add(node.from);
        if (notation?.covers) return false;
        style(node, visible);
        // Hidden marks would throw the columns of a table's source out of line.
        return node.name !== "Table";
      },
    });
  }
  return Decoration.set(found, true);
}

export const livePreview = [
  ViewPlugin.define(
    (view) => ({
      decorations: decorate(view),
      update(update) {
        // Redrawing a line under an input method breaks the composition.
        if (update.view.composing) this.decorations = this.decorations.map(update.changes);
        else this.decorations = decorate(update.view);
      },
    }),
    { decorations: (plugin) => plugin.decorations },
  ),
  footnoteJumps,
  EditorView.domEventHandlers({
    mousedown(event) {
      const address = event.target.closest(".md-link")?.title ?? "";
      const opens = (event.ctrlKey || event.metaKey) && /^(https?|mailto):/i.test(address);
      if (opens) open(address, "_blank", "noopener");
      return opens;
    },
  }),
];
