// Where a Markdown table's rows and cells are in the text, and which tables are drawn as tables.
import { StateEffect, StateField, syntaxTree } from "../../vendor/editor.js";
import { suggestionsIn } from "./suggestions.js";

/** The table on the line of `pos`, with the numbers of its first and last lines. None inside a list or a quotation. */
export function anyTableAt(state, pos) {
  const { doc } = state;
  if (pos < 0 || pos > doc.length) return null;
  const line = doc.lineAt(pos);
  const node = syntaxTree(state).topNode.childBefore(line.to);
  if (node?.name !== "Table" || node.to < line.from) return null;
  const [first, last] = [doc.lineAt(node.from), doc.lineAt(node.to)];
  return { from: first.from, to: last.to, first: first.number, last: last.number };
}

/** The line of dashes under the header. */
export const isDivider = (table, line) => line.number === table.first + 1;

/**
 * A cell runs from `start` to `end` between its pipes, and its text from `from` to `to`.
 * A row may leave out its outer pipes, so `opened` and `closed` say whether the cell has them.
 */
export function cellsOf(line) {
  const { text } = line;
  const pipes = [...text.matchAll(/\\.|\|/g)].filter(([found]) => found === "|").map(({ index }) => index);
  return [-1, ...pipes]
    .map((pipe, index) => {
      const source = text.slice(pipe + 1, pipes[index]);
      const start = line.from + pipe + 1;
      const words = source.replace(/^[ \t]+/, "");
      let length = words.length;
      while (/[ \t]/.test(words[length - 1] ?? "")) length--;
      const from = start + (words ? source.length - words.length : Math.min(source.length, 1));
      const [opened, closed] = [pipe >= 0, index < pipes.length];
      return { start, end: start + source.length, from, to: from + length, opened, closed };
    })
    .filter(({ from, to, opened, closed }) => from < to || (opened && closed));
}

/** A space that was just typed is text, though to Markdown it is padding. */
export function withCursor(cell, { selection }) {
  const { head, empty } = selection.main;
  if (!empty || head < cell.start || head > cell.end) return cell;
  return { ...cell, from: Math.min(cell.from, head), to: Math.max(cell.to, head) };
}

/** The cell nearest to `pos`, which is in `table`. A row of one lone pipe has none. */
export function cellAt({ doc }, table, pos) {
  const line = isDivider(table, doc.lineAt(pos)) ? doc.line(table.first) : doc.lineAt(pos);
  const cells = cellsOf(line);
  const found = cells.findIndex(({ end }) => pos <= end);
  const column = found < 0 ? cells.length - 1 : found;
  return cells[column] && { ...cells[column], table, row: line.number, column };
}

export const showSource = StateEffect.define();

/** A place in the table that is edited as Markdown: one that was asked for, or is being typed out by hand. */
export const sourceTable = StateField.define({
  create: () => null,
  update(place, transaction) {
    if (place === null && !transaction.docChanged && !transaction.effects.length) return null;
    const { state, startState, effects, changes } = transaction;
    const { head } = transaction.newSelection.main;
    const table = anyTableAt(state, head) ?? anyTableAt(state, head - 1);
    const asked = effects.find((effect) => effect.is(showSource));
    if (!table || asked?.value === false) return null;
    const isTypedOut =
      transaction.isUserEvent("input.type") &&
      head <= table.to &&
      !anyTableAt(startState, startState.selection.main.head);
    const kept = place === null ? -1 : changes.mapPos(place);
    return asked || isTypedOut || (kept >= table.from && kept <= table.to) ? table.from : null;
  },
});

export const isSource = (state, table) => state.field(sourceTable) === table.from;

/** The drawn table at `pos`. One with a suggestion that goes beyond a cell is not drawn, so that all of it shows. */
export function tableAt(state, pos) {
  const table = anyTableAt(state, pos);
  if (!table || isSource(state, table)) return null;
  const fits = ({ from, to, old, isTracked }) => {
    // What the writer is adding while suggesting, such as a row, is already in this editor's text.
    if (from > table.to || to < table.from || (isTracked && !old)) return true;
    const cell = from >= table.from && cellAt(state, table, from);
    return cell && from >= cell.start && to <= cell.end;
  };
  return suggestionsIn(state).every(fits) ? table : null;
}

/** The cell of a drawn table in which the cursor is. */
export function currentCell(state) {
  const { head } = state.selection.main;
  const table = tableAt(state, head);
  return table && cellAt(state, table, head);
}
