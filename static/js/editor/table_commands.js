// Moving between a table's cells, and adding and removing its rows and columns.
import { ChangeSet, EditorSelection, keymap, Prec } from "../../vendor/editor.js";
import { anyTableAt, cellsOf, currentCell, isSource, showSource, tableAt } from "./table_cells.js";

const BLANK = "  |";
const DASHES = " --- |";
/** Of a change that means to alter a table's shape, which typing may not. */
export const RESHAPE = "input.block";

const widthOf = (doc, table) => cellsOf(doc.line(table.first)).length;
const blankRow = (width) => `|${BLANK.repeat(width)}`;
export const blankTable = (width) =>
  [blankRow(width), `|${DASHES.repeat(width)}`, blankRow(width), blankRow(width)].join("\n");

/** The line of the row above or below, past the divider. */
const rowBeside = ({ table, row }, step) => row + (row + step === table.first + 1 ? 2 * step : step);

/** Gives a row the outer pipes and the cells that Markdown lets it leave out. */
function completion(line, width) {
  const cells = cellsOf(line);
  const opening = cells[0]?.opened === false ? "| " : "";
  const closing =
    (cells.at(-1)?.closed === false ? " |" : "") + BLANK.repeat(Math.max(width - cells.length, 0));
  return [
    { from: line.from, insert: opening },
    { from: line.to, insert: closing },
  ];
}

/** Makes the changes and puts the cursor into a cell, which is added if its row is too short. */
export function goTo(view, row, column, { side = "to", changes = [] } = {}) {
  let all = view.state.changes(changes);
  let doc = all.apply(view.state.doc);
  if (!cellsOf(doc.line(row))[column]) {
    if (view.state.readOnly) return true;
    all = all.compose(ChangeSet.of(completion(doc.line(row), column + 1), doc.length));
    doc = all.apply(view.state.doc);
  }
  const selection = EditorSelection.create([EditorSelection.cursor(cellsOf(doc.line(row))[column][side], 1)]);
  view.dispatch({ changes: all, selection, scrollIntoView: true, userEvent: all.empty ? "select" : RESHAPE });
  return true;
}

const inCell = (run) => (view) => {
  const cell = currentCell(view.state);
  return Boolean(cell) && run(view, cell);
};
const editing = (run) => inCell((view, cell) => !view.state.readOnly && run(view, cell));

function addRow(view, { table, row, column }, step) {
  const { doc } = view.state;
  const above = Math.max(step > 0 ? row : row - 1, table.first + 1);
  const changes = { from: doc.line(above).to, insert: `\n${blankRow(widthOf(doc, table))}` };
  return goTo(view, above + 1, Math.min(column, widthOf(doc, table) - 1), { changes });
}

/** `change` gets the cells of each row, once that is complete, and whether it is the divider. */
function inEachRow({ doc }, table, change) {
  const numbers = Array.from({ length: table.last - table.first + 1 }, (_, index) => table.first + index);
  const width = widthOf(doc, table);
  const completed = ChangeSet.of(
    numbers.map((number) => completion(doc.line(number), width)),
    doc.length,
  );
  const whole = completed.apply(doc);
  const changes = numbers.map((number) => change(cellsOf(whole.line(number)), number === table.first + 1));
  return completed.compose(ChangeSet.of(changes, whole.length));
}

function addColumn(view, { table, row, column }, step) {
  const beside = Math.min(column, widthOf(view.state.doc, table) - 1);
  const changes = inEachRow(view.state, table, (cells, isDivider) => ({
    from: step > 0 ? cells[beside].end + 1 : cells[beside].start,
    insert: isDivider ? DASHES : BLANK,
  }));
  return goTo(view, row, beside + (step > 0 ? 1 : 0), { changes });
}

function removeTable(view, { table: { from, to } }) {
  const gap = view.state.sliceDoc(to, to + 2).match(/^\n*/)[0].length;
  view.dispatch({ changes: { from, to: to + gap }, selection: { anchor: from }, userEvent: RESHAPE });
  return true;
}

function removeRow(view, cell) {
  const { table, row, column } = cell;
  const { from, to } = view.state.doc.line(row);
  const next = row < table.last ? row : rowBeside(cell, -1);
  return row > table.first && goTo(view, next, column, { changes: { from: from - 1, to } });
}

function removeColumn(view, cell) {
  const { table, row, column } = cell;
  const width = widthOf(view.state.doc, table);
  if (width === 1 && column === 0) return removeTable(view, cell);
  const changes = inEachRow(view.state, table, (cells) =>
    cells[column] ? { from: cells[column].start, to: cells[column].end + 1 } : [],
  );
  return goTo(view, row, Math.max(Math.min(column, width - 2), 0), { changes });
}

const align = (insert) =>
  editing((view, { table, column }) => {
    const dashes = cellsOf(view.state.doc.line(table.first + 1))[column];
    if (dashes) view.dispatch({ changes: { from: dashes.from, to: dashes.to, insert }, userEvent: RESHAPE });
    return true;
  });

export const tableCommands = {
  rowAbove: editing((view, cell) => addRow(view, cell, -1)),
  rowBelow: editing((view, cell) => addRow(view, cell, 1)),
  columnBefore: editing((view, cell) => addColumn(view, cell, -1)),
  columnAfter: editing((view, cell) => addColumn(view, cell, 1)),
  removeRow: editing(removeRow),
  removeColumn: editing(removeColumn),
  removeTable: editing(removeTable),
  alignLeft: align("---"),
  alignCenter: align(":-:"),
  alignRight: align("--:"),
  tableSource(view) {
    const { state } = view;
    const table = anyTableAt(state, state.selection.main.head);
    if (table) view.dispatch({ effects: showSource.of(!isSource(state, table)), selection: state.selection });
    return Boolean(table);
  },
};

/** To the next or the previous cell. False at the table's end. */
function step(view, cell, by, side) {
  const { doc, readOnly } = view.state;
  const { table } = cell;
  const width = (row) => Math.max(cellsOf(doc.line(row)).length, readOnly ? 0 : widthOf(doc, table));
  const column = cell.column + by;
  if (column >= 0 && column < width(cell.row)) return goTo(view, cell.row, column, { side });
  const row = rowBeside(cell, by);
  return row >= table.first && row <= table.last && goTo(view, row, by > 0 ? 0 : width(row) - 1, { side });
}

/** Out of the table. At either end of the document there is no line to go to yet. */
function leave(view, { table }, by) {
  const edge = by > 0 ? table.to : table.from;
  if (edge + by >= 0 && edge + by <= view.state.doc.length) {
    view.dispatch({ selection: { anchor: edge + by }, scrollIntoView: true, userEvent: "select" });
  } else if (!view.state.readOnly) {
    const selection = { anchor: by > 0 ? edge + 2 : 0 };
    view.dispatch({
      changes: { from: edge, insert: "\n\n" },
      selection,
      scrollIntoView: true,
      userEvent: RESHAPE,
    });
  }
  return true;
}

const sideways = (by) =>
  inCell((view, cell) => {
    const { head, empty } = view.state.selection.main;
    if (!empty || (by > 0 ? head < cell.to : head > cell.from)) return false;
    return step(view, cell, by, by > 0 ? "from" : "to") || leave(view, cell, by);
  });

const vertically = (by) =>
  inCell((view, cell) => {
    const [here, edge] = [view.state.selection.main.head, by > 0 ? cell.to : cell.from].map((pos) =>
      view.coordsAtPos(pos),
    );
    // The cell has a further line of its own.
    if (here && edge && (by > 0 ? edge.top > here.bottom - 2 : edge.bottom < here.top + 2)) return false;
    const row = rowBeside(cell, by);
    if (row < cell.table.first || row > cell.table.last) return leave(view, cell, by);
    const cells = cellsOf(view.state.doc.line(row));
    const column = Math.max(Math.min(cell.column, cells.length - 1), 0);
    return goTo(view, row, column, { side: by > 0 ? "from" : "to" });
  });

const toEdge = (side, extend) =>
  inCell((view, cell) => {
    const anchor = extend ? view.state.selection.main.anchor : cell[side];
    view.dispatch({ selection: { anchor, head: cell[side] }, scrollIntoView: true, userEvent: "select" });
    return true;
  });

const breakLine = editing((view) => {
  view.dispatch(view.state.replaceSelection("<br>"), { scrollIntoView: true, userEvent: "input" });
  return true;
});

/** Without the blank line after a table, the next paragraph would be one of its rows. */
function backIntoTable(view) {
  const { state } = view;
  const { head, empty } = state.selection.main;
  const line = state.doc.lineAt(head);
  if (!empty || head !== line.from) return false;
  const table = tableAt(state, head - (line.length ? 2 : 1));
  if (!table || table.to >= head) return false;
  view.dispatch({ selection: { anchor: table.to }, scrollIntoView: true, userEvent: "select" });
  return true;
}

export const tableKeys = Prec.highest(
  keymap.of([
    {
      key: "Tab",
      run: inCell(
        (view, cell) =>
          step(view, cell, 1) || (!view.state.readOnly && addRow(view, { ...cell, column: 0 }, 1)),
      ),
      shift: inCell((view, cell) => step(view, cell, -1)),
    },
    { key: "Enter", run: breakLine, shift: breakLine },
    { key: "Mod-Enter", run: tableCommands.rowBelow },
    { key: "Backspace", run: backIntoTable },
    { key: "ArrowUp", run: vertically(-1) },
    { key: "ArrowDown", run: vertically(1) },
    { key: "ArrowLeft", run: sideways(-1) },
    { key: "ArrowRight", run: sideways(1) },
    { key: "Mod-ArrowLeft", mac: "Alt-ArrowLeft", run: sideways(-1) },
    { key: "Mod-ArrowRight", mac: "Alt-ArrowRight", run: sideways(1) },
    ...["Home", "End"].flatMap((key) => {
      const [side, arrow] = key === "Home" ? ["from", "Cmd-ArrowLeft"] : ["to", "Cmd-ArrowRight"];
      const binding = { run: toEdge(side), shift: toEdge(side, true) };
      return [
        { key, ...binding },
        { mac: arrow, ...binding },
      ];
    }),
  ]),
);
