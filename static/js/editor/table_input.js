// Typing, pasting and deleting in a drawn table change the text of cells, and never its hidden pipes and line ends.
import {
  ChangeSet,
  EditorSelection,
  EditorState,
  EditorView,
  MapMode,
  Prec,
  Transaction,
} from "../../vendor/editor.js";
import { cellAt, cellsOf, currentCell, isDivider, tableAt, withCursor } from "./table_cells.js";
import { RESHAPE } from "./table_commands.js";

const clamp = (pos, { from, to }) => Math.min(Math.max(pos, from), to);
const isBlank = (doc, number) => number > doc.lines || !doc.line(number).text.trim();

function* cellsBetween(state, table, from, to) {
  const { doc } = state;
  for (let row = doc.lineAt(clamp(from, table)).number; row <= doc.lineAt(clamp(to, table)).number; row++) {
    if (isDivider(table, doc.line(row))) continue;
    for (const cell of cellsOf(doc.line(row))) {
      if (cell.start <= to && cell.end >= from) yield withCursor(cell, state);
    }
  }
}

/** One change as changes that spare the tables of which it covers only a part, with the cells that it alters. */
function confine(state, { from, to, insert }) {
  const [first, last] = [from, to]
    .map((pos) => tableAt(state, pos))
    .map((table) => (table && (from > table.from || to < table.to) ? table : null));
  const nearest = first && cellAt(state, first, from);
  if (first ? !nearest : !last) return { changes: { from, to, insert }, cells: [], end: to, isWhole: true };
  const home = nearest && withCursor(nearest, state);
  const text = home ? insert.replaceAll("\n", "<br>") : insert;
  if (home && from >= home.start && to <= home.end && (from === to || (from < home.to && to > home.from)))
    return { changes: { from, to, insert: text }, cells: [home], end: to, isWhole: text === insert };

  const tables = first?.from === last?.from ? [first] : [first, last].filter(Boolean);
  const cells = tables.flatMap((table) => [...cellsBetween(state, table, from, to)]);
  const removed = [
    ...cells.map((cell) => ({ from: clamp(from, cell), to: clamp(to, cell) })),
    { from: first?.to ?? from, to: last?.from ?? to },
  ].filter((range) => range.from < range.to);
  const end = home ? clamp(from, home) : from;
  return { changes: [{ from: end, insert: text }, ...removed], cells: home ? [home, ...cells] : cells, end };
}

/** What a cell needs, once it is changed, to stay one cell. */
function mendCell(cell, changes, doc) {
  const [start, end] = [changes.mapPos(cell.start, -1), changes.mapPos(cell.end, 1)];
  const text = doc.sliceString(start, end);
  const pipes = [...text.matchAll(/\\.|\|/g)].filter(([found]) => found === "|");
  const closing = cell.closed ? (text.endsWith("\\") ? " " : "") : " |";
  return [
    { from: start, insert: cell.opened ? "" : "| " },
    ...pipes.map(({ index }) => ({ from: start + index, insert: "\\" })),
    { from: end, insert: closing },
  ];
}

/** What a table needs so that the text around it does not join its rows. */
function mendEdges(table, changes, before, doc) {
  const [from, to] = [changes.mapPos(table.from, 1), changes.mapPos(table.to, -1)];
  const wasApart = isBlank(before, table.last + 1);
  const next = doc.lineAt(to).number + 1;
  const joins = changes.mapPos(table.to, 1, MapMode.TrackAfter) === null && to < doc.lineAt(to).to;
  // A pipe begins a row that is typed out by hand.
  const follows = wasApart && !isBlank(doc, next) && !doc.line(next).text.startsWith("|");
  const isJoined = table.from && changes.mapPos(table.from, 1, MapMode.TrackBefore) === null;
  return [
    { from, insert: isJoined && from > doc.lineAt(from).from ? "\n\n" : "" },
    joins ? { from: to, insert: "\n\n" } : { from: doc.lineAt(to).to, insert: follows ? "\n" : "" },
  ];
}

const unique = (all, key) => [...new Map(all.map((each) => [each[key], each])).values()];

function confineEdit(transaction) {
  const state = transaction.startState;
  const edits = [];
  transaction.changes.iterChanges((from, to, _, __, insert) =>
    edits.push({ from, to, insert: String(insert) }),
  );
  const survives = (table) => table && !edits.some(({ from, to }) => from <= table.from && to >= table.to);
  const near = edits.flatMap(({ from, to }) => [from - 1, from, to].map((pos) => tableAt(state, pos)));
  const tables = unique(near.filter(survives), "from");
  if (!tables.length) return transaction;

  const parts = edits.map((edit) => confine(state, edit));
  const changes = state.changes(parts.map((part) => part.changes));
  const doc = changes.apply(state.doc);
  const cells = changes.empty
    ? []
    : unique(
        parts.flatMap((part) => part.cells),
        "start",
      );
  const mends = ChangeSet.of(
    [
      cells.map((cell) => mendCell(cell, changes, doc)),
      tables.map((table) => mendEdges(table, changes, state.doc, doc)),
    ],
    doc.length,
  );
  const mending = { changes: mends, sequential: true };
  if (parts.every((part) => part.isWhole)) return mends.empty ? transaction : [transaction, mending];
  const cursor = parts.length === 1 && transaction.selection && !changes.empty;
  return [
    {
      changes,
      selection: cursor ? { anchor: changes.mapPos(parts[0].end, 1) } : undefined,
      userEvent: transaction.annotation(Transaction.userEvent),
      scrollIntoView: true,
    },
    mending,
  ];
}

/** A cursor among the hidden pipes goes into the nearest cell's text. */
function confineCursor(transaction) {
  const { state, startState } = transaction;
  const { head, empty, assoc } = state.selection.main;
  const cell = empty && state.selection.ranges.length === 1 && currentCell(state);
  if (!cell) return transaction;
  const pos = clamp(head, head === startState.selection.main.head ? withCursor(cell, state) : cell);
  // Drawn on its earlier side, a cursor at the very start of a cell would be in the cell before.
  if (pos === head && (assoc >= 0 || pos > cell.start)) return transaction;
  return [transaction, { selection: EditorSelection.create([EditorSelection.cursor(pos, 1)]) }];
}

/** The place under the mouse, and its cell. The editor's own search expects a line's text to run in one flow. */
function placeOf(view, { clientX: x, clientY: y }) {
  const element = document.elementFromPoint(x, y)?.closest(".md-cell");
  const start = view.contentDOM.contains(element ?? null) ? view.posAtDOM(element) : -1;
  const table = tableAt(view.state, start);
  const cell = table && cellAt(view.state, table, start);
  if (!cell) return { pos: view.posAtCoords({ x, y }, false) };
  const caret = document.caretPositionFromPoint?.(x, y);
  const isInside = caret && element.contains(caret.offsetNode);
  const pos = isInside ? view.posAtDOM(caret.offsetNode, caret.offset) : view.posAtCoords({ x, y }, false);
  return { pos: clamp(pos, cell), cell };
}

function selectInCells(view, start) {
  if (start.button || !start.target.closest(".md-cell")) return null;
  function rangeAt(event) {
    const { pos, cell } = placeOf(view, event);
    const wider = start.detail > 2 ? cell : start.detail === 2 && view.state.wordAt(pos);
    return wider ? EditorSelection.range(wider.from, wider.to) : EditorSelection.cursor(pos, 1);
  }
  let first = start.shiftKey ? EditorSelection.cursor(view.state.selection.main.anchor) : rangeAt(start);
  return {
    get(event) {
      // A click may show hidden marks, which moves the text under a mouse that has not moved.
      const hasMoved = event.clientX !== start.clientX || event.clientY !== start.clientY;
      if (!hasMoved && !start.shiftKey) return EditorSelection.create([first]);
      const { from, to } = rangeAt(event);
      return from < first.from
        ? EditorSelection.single(first.to, from)
        : EditorSelection.single(first.from, to);
    },
    update({ changes }) {
      first = first.map(changes);
    },
  };
}

const isEdit = (transaction) =>
  ["input", "delete", "move.drop"].some((name) => transaction.isUserEvent(name)) &&
  ![RESHAPE, "input.copyline"].some((name) => transaction.isUserEvent(name));

export const tableInput = [
  // The lowest runs first, so that other filters see the change as it will be.
  Prec.lowest(
    EditorState.transactionFilter.of((transaction) => {
      if (transaction.docChanged) return isEdit(transaction) ? confineEdit(transaction) : transaction;
      return transaction.selection ? confineCursor(transaction) : transaction;
    }),
  ),
  EditorView.mouseSelectionStyle.of(selectInCells),
  EditorView.domEventHandlers({
    // Moving or mending a line once the input method has begun would break its composition.
    compositionstart(_, view) {
      const { state } = view;
      const { from, to, empty } = state.selection.main;
      const cell = currentCell(state);
      if (cell && !empty && (from < cell.start || to > cell.end))
        view.dispatch(state.replaceSelection(""), { userEvent: "delete.selection" });
      else if (empty && tableAt(state, from - 1)?.to === from - 1 && !state.doc.lineAt(from).length)
        view.dispatch({ changes: { from: from - 1, insert: "\n" }, userEvent: RESHAPE });
    },
  }),
];
