// A table is drawn by styling its own lines as rows and hiding its pipes. Its cells thus stay text of the one editor,
// where input methods, undo, comments and other people's cursors work as they do anywhere else.
import {
  BlockWrapper,
  Decoration,
  EditorView,
  forceParsing,
  syntaxTree,
  ViewPlugin,
  WidgetType,
} from "../../vendor/editor.js";
import { CELL_BREAK, element } from "./render.js";
import { cellsOf, currentCell, isDivider, sourceTable, tableAt, withCursor } from "./table_cells.js";
import { goTo, tableKeys } from "./table_commands.js";
import { tableInput } from "./table_input.js";

const HIDDEN = Decoration.replace({});
// It has no tabindex, with which a click would take the focus from the editor. The keyboard scrolls it with the cursor.
const WRAPPER = BlockWrapper.create({
  tagName: "div",
  attributes: { class: "md-table", contenteditable: "inherit" },
});
const BESIDE_CURSOR = 64;

class LineBreak extends WidgetType {
  eq() {
    return true;
  }
  toDOM() {
    const holder = element("span", "");
    holder.append(element("br", ""));
    return holder;
  }
  get lineBreaks() {
    return 1;
  }
}
const BREAK = Decoration.replace({ widget: new LineBreak() });

/** One that a short row leaves out. */
class MissingCell extends WidgetType {
  constructor(column) {
    super();
    this.column = column;
  }
  eq(other) {
    return other.column === this.column;
  }
  toDOM(view) {
    const cell = element("span", "md-cell");
    cell.onmousedown = (event) => {
      event.preventDefault();
      goTo(view, view.state.doc.lineAt(view.posAtDOM(cell)).number, this.column);
      view.focus();
    };
    return cell;
  }
}

function alignments(state, table) {
  return cellsOf(state.doc.line(table.first + 1)).map(({ from, to }) => {
    const dashes = state.sliceDoc(from, to);
    return dashes.endsWith(":") ? (dashes.startsWith(":") ? " align-center" : " align-right") : "";
  });
}

function draw({ state, viewport }) {
  const { doc } = state;
  const found = { tables: [], cells: [], inner: [], atoms: [] };
  const current = currentCell(state);
  const hide = (from, to, how = HIDDEN, end = to) => {
    if (from >= to) return;
    found.inner.push(how.range(from, to));
    found.atoms.push(HIDDEN.range(from, end));
  };

  function drawRow(line, aligned) {
    const cells = cellsOf(line);
    let from = line.from;
    for (const [column, cell] of cells.entries()) {
      const to = column === cells.length - 1 ? line.to : cell.end + 1;
      const className = `md-cell${aligned[column] ?? ""}${cell.start === current?.start ? " current" : ""}`;
      found.cells.push(Decoration.mark({ class: className, inclusive: true }).range(from, to));
      const text = withCursor(cell, state);
      hide(from, text.from);
      // One space stays, so that the browser has some text to put its caret in.
      hide(Math.min(text.to + 1, cell.end), to);
      const source = state.sliceDoc(cell.from, cell.to);
      for (const { index, 0: tag } of source.matchAll(CELL_BREAK))
        hide(cell.from + index, cell.from + index + tag.length, BREAK);
      for (const { index } of source.matchAll(/\\\|/g))
        hide(cell.from + index, cell.from + index + 1, HIDDEN, cell.from + index + 2);
      from = to;
    }
    for (let column = cells.length; column < aligned.length; column++)
      found.inner.push(
        Decoration.widget({ widget: new MissingCell(column), side: 1 + column }).range(line.to),
      );
  }

  function drawTable(table) {
    const [from, to] = [Math.max(table.from, viewport.from), Math.min(table.to, viewport.to)];
    const aligned = alignments(state, table);
    found.tables.push(WRAPPER.range(table.from, table.to));
    for (let number = doc.lineAt(from).number; number <= doc.lineAt(to).number; number++) {
      const line = doc.line(number);
      const kind = { 0: " md-header", 1: " md-divider" }[number - table.first] ?? "";
      found.inner.push(Decoration.line({ class: `md-row${kind}` }).range(line.from));
      if (isDivider(table, line)) hide(line.from, line.to);
      else drawRow(line, aligned);
    }
  }

  let node = syntaxTree(state).topNode.childAfter(viewport.from);
  for (; node && node.from <= viewport.to; node = node.nextSibling) {
    const table = node.name === "Table" && tableAt(state, node.from);
    if (table) drawTable(table);
  }
  return {
    tables: BlockWrapper.set(found.tables),
    cells: Decoration.set(found.cells),
    inner: Decoration.set(found.inner, true),
    atoms: Decoration.set(found.atoms, true),
  };
}

const drawing = ViewPlugin.define((view) => ({
  sets: draw(view),
  update({ view, changes }) {
    // Redrawing a line under an input method breaks the composition.
    if (!view.composing) this.sets = draw(view);
    else for (const [name, set] of Object.entries(this.sets)) this.sets[name] = set.map(changes);
  },
}));
const drawn = (name) => (view) => view.plugin(drawing)?.sets[name] ?? Decoration.none;

/** The editor's own cursor and selection are drawn for lines as wide as the page, so in a table the browser's show. */
const nativeSelection = [
  EditorView.editorAttributes.of(({ state }) => {
    const { from, to } = state.selection.main;
    return to <= tableAt(state, from)?.to ? { class: "in-table" } : null;
  }),
  EditorView.theme({
    "&.in-table.cm-focused :is(.cm-cursorLayer, .cm-selectionLayer)": { display: "none" },
    "&.in-table .md-row": { caretColor: "var(--accent) !important" },
    "&.in-table .md-row ::selection": { backgroundColor: "var(--selection) !important" },
  }),
];

/** A table that is wider than the page scrolls by itself, and the editor scrolls only the page to show the cursor. */
const followCursor = EditorView.updateListener.of(({ view, state, transactions }) => {
  if (!transactions.some((each) => each.scrollIntoView) || !currentCell(state)) return;
  view.requestMeasure({
    key: followCursor,
    read() {
      const { head } = view.state.selection.main;
      const table = view.domAtPos(head).node.parentElement.closest(".md-table");
      const cursor = table && view.coordsAtPos(head);
      if (!cursor) return;
      const { left, right } = table.getBoundingClientRect();
      table.scrollLeft +=
        Math.min(cursor.left - left - BESIDE_CURSOR, 0) || Math.max(cursor.right - right + BESIDE_CURSOR, 0);
    },
  });
});

/** On a busy machine the parser can stop short of the cursor. Tab would then leave the table, and the next keys be lost. */
const parseBeforeKeys = EditorView.domEventObservers({
  keydown(_event, view) {
    const { text, to } = view.state.doc.lineAt(view.state.selection.main.head);
    if (!view.composing && text.includes("|") && syntaxTree(view.state).length < to)
      forceParsing(view, to, 500);
  },
});

export const tables = [
  parseBeforeKeys,
  sourceTable,
  drawing,
  EditorView.blockWrappers.of(drawn("tables")),
  EditorView.outerDecorations.of(drawn("cells")),
  EditorView.decorations.of(drawn("inner")),
  EditorView.atomicRanges.of(drawn("atoms")),
  followCursor,
  nativeSelection,
  tableInput,
  tableKeys,
];
