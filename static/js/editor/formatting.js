// The commands of the toolbars and the insert menu. Each changes only the marks that it is about.
import {
  EditorSelection,
  keymap,
  openSearchPanel,
  Prec,
  startCompletion,
  syntaxTree,
} from "../../vendor/editor.js";
import { insertFootnote } from "./notation_preview.js";
import { anyTableAt, cellsOf, isDivider } from "./table_cells.js";
import { blankTable, RESHAPE } from "./table_commands.js";

const DIAGRAM = "```mermaid\nflowchart LR\n  A --> B";
const BLOCK_MARK = /^(\s*)(#{1,6} |[-*+] |\d+[.)] |> )?/;

/** The node of that name which holds the whole range, if any. */
export function enclosing(state, { from, to }, name) {
  let node = syntaxTree(state).resolveInner(from, from < to ? 1 : 0);
  while (node && !(node.name === name && node.to >= to)) node = node.parent;
  return node;
}

export const inCode = (state) =>
  ["FencedCode", "InlineCode", "Math", "MathBlock", "FrontMatter"].some((name) =>
    enclosing(state, state.selection.main, name),
  );

const marksOf = ({ firstChild, lastChild }) => [firstChild, lastChild].map(({ from, to }) => ({ from, to }));

/** Where a line can hold marks: after its block mark, or in each of its cells. */
function textsOf(state, line) {
  const table = anyTableAt(state, line.from);
  if (table) return isDivider(table, line) ? [] : cellsOf(line);
  return [{ from: line.from + line.text.match(BLOCK_MARK)[0].length, to: line.to }];
}

/** The range's part of each such text, without outer spaces, where Markdown would ignore a mark. */
function* spans(state, { from, to }) {
  const { doc } = state;
  for (let number = doc.lineAt(from).number; number <= doc.lineAt(to).number; number++) {
    for (const part of textsOf(state, doc.line(number))) {
      const start = Math.max(from, part.from);
      const text = doc.sliceString(start, Math.max(start, Math.min(to, part.to)));
      if (text.trim())
        yield { from: start + text.length - text.trimStart().length, to: start + text.trimEnd().length };
    }
  }
}

function toggle(state, range, mark, name) {
  const { from, to, empty } = range;
  const size = mark.length;
  if (empty && state.sliceDoc(to, to + size) === mark) {
    if (state.sliceDoc(Math.max(from - size, 0), from) !== mark)
      return { range: EditorSelection.cursor(to + size) };
    return { changes: { from: from - size, to: to + size }, range: EditorSelection.cursor(from - size) };
  }
  const parts = [...spans(state, range)];
  const inner = parts.length ? EditorSelection.range(parts[0].from, parts.at(-1).to) : range;
  const around = enclosing(state, inner, name);
  if (empty && !around)
    return { changes: { from, insert: mark + mark }, range: EditorSelection.cursor(from + size) };
  const specs = around
    ? marksOf(around)
    : parts.flatMap((span) => [span.from, span.to].map((at) => ({ from: at, insert: mark })));
  if (!around) {
    const within = (node) => node.name === name && node.from >= from && node.to <= to;
    syntaxTree(state).iterate({
      from,
      to,
      enter: (node) => void (within(node) && specs.push(...marksOf(node.node))),
    });
  }
  const changes = state.changes(specs);
  return { changes, range: inner.map(changes) };
}

function wrap(mark, name) {
  return (view) => {
    view.dispatch(
      view.state.changeByRange((range) => toggle(view.state, range, mark, name)),
      { userEvent: "input" },
    );
    return true;
  };
}

/** `markFor` gets the first line's present mark and the line's index, and gives its new mark. */
function prefix(markFor) {
  return (view) => {
    const { doc, selection } = view.state;
    const lines = [];
    const last = doc.lineAt(Math.max(selection.main.from, selection.main.to - 1)).number;
    for (let number = doc.lineAt(selection.main.from).number; number <= last; number++)
      lines.push(doc.line(number));
    const present = lines[0].text.match(BLOCK_MARK)[2] ?? "";
    const changes = view.state.changes(
      lines
        .filter((line) => (lines.length === 1 || line.text.trim()) && !anyTableAt(view.state, line.from))
        .map((line, index) => {
          const [whole, indent] = line.text.match(BLOCK_MARK);
          return {
            from: line.from + indent.length,
            to: line.from + whole.length,
            insert: markFor(present, index),
          };
        }),
    );
    view.dispatch({ changes, selection: selection.map(changes, 1), userEvent: "input" });
    return true;
  };
}

/** The link at the selection, with the range of its words. */
export function linkAt(state) {
  const node = enclosing(state, state.selection.main, "Link");
  const url = node?.getChild("URL");
  if (!url) return null;
  const [open, close] = node.getChildren("LinkMark");
  const address = state.sliceDoc(url.from, url.to).replace(/^<(.*)>$/, "$1");
  return { from: node.from, to: node.to, words: { from: open.to, to: close.from }, url, address };
}

/** As Markdown reads it back. One typed as example.org or ada@example.org would lead into the studio. */
function destination(typed) {
  const isMail = /^[^\s@/:]+@[^\s@/:]+$/.test(typed);
  const isHost = /^[^\s./#?:]+(\.[^\s./#?:]+)+(:\d+)?([/#?]|$)/.test(typed);
  const address = (isMail ? "mailto:" : isHost ? "https://" : "") + typed;
  const isBalanced = !/[()]/.test(address.replace(/\([^()]*\)/g, ""));
  const encoded = address.replace(/[\s<>|\\]/g, encodeURIComponent);
  return isBalanced ? encoded : encoded.replaceAll("(", "%28").replaceAll(")", "%29");
}

const withoutBrackets = (state, { from, to }) =>
  [...state.sliceDoc(from, to).matchAll(/\\.|[[\]]/g)]
    .filter(([found]) => found.length === 1)
    .map(({ index }) => ({ from: from + index, insert: "\\" }));

/** Links the selection, or changes the link that it is in. An empty address removes that. */
export function setLink(view, typed) {
  const { state } = view;
  const address = destination(typed.trim());
  const link = linkAt(state);
  const { main } = state.selection;
  const unlink = ({ from, to, words }) => [
    { from, to: words.from },
    { from: words.to, to },
  ];
  let specs;
  if (link) specs = address ? { from: link.url.from, to: link.url.to, insert: address } : unlink(link);
  else if (!address) return;
  else if (main.empty)
    specs = { from: main.to, insert: `[${typed.trim().replace(/[[\]\\*_]/g, "\\$&")}](${address})` };
  else
    specs = [...spans(state, main)].map((span) => [
      { from: span.from, insert: "[" },
      withoutBrackets(state, span),
      { from: span.to, insert: `](${address})` },
    ]);
  const changes = state.changes(specs);
  view.dispatch({
    changes,
    selection: { anchor: changes.mapPos(link?.to ?? main.to, 1) },
    userEvent: "input",
  });
}

/** Puts text after the cursor's line or table, as a block of its own. The cursor goes `offset` into it, or after it. */
export function insertBlock(view, text, offset) {
  const { doc, selection } = view.state;
  const line = doc.lineAt(anyTableAt(view.state, selection.main.to)?.to ?? selection.main.to);
  const gap = line.text.trim()
    ? "\n\n"
    : line.number > 1 && doc.line(line.number - 1).text.trim()
      ? "\n"
      : "";
  const closing = line.number < doc.lines && !doc.line(line.number + 1).text.trim() ? "" : "\n";
  const insert = gap + text + closing;
  const anchor = line.to + (offset === undefined ? insert.length : gap.length + offset);
  view.dispatch({
    changes: { from: line.to, insert },
    selection: { anchor },
    scrollIntoView: true,
    userEvent: RESHAPE,
  });
  return true;
}

const heading = (level) =>
  prefix((present) => (present === `${"#".repeat(level)} ` ? "" : `${"#".repeat(level)} `));

export const commands = {
  paragraph: prefix(() => ""),
  heading1: heading(1),
  heading2: heading(2),
  heading3: heading(3),
  bold: wrap("**", "StrongEmphasis"),
  italic: wrap("*", "Emphasis"),
  strike: wrap("~~", "Strikethrough"),
  code: wrap("`", "InlineCode"),
  bullets: prefix((present) => (/^[-*+]/.test(present) ? "" : "- ")),
  numbers: prefix((present, index) => (/^\d/.test(present) ? "" : `${index + 1}. `)),
  quote: prefix((present) => (present === "> " ? "" : "> ")),
  table: (view) => insertBlock(view, blankTable(3), 2),
  codeBlock: (view) => insertBlock(view, "```\n\n```", 4),
  formula: (view) => insertBlock(view, "$$\n\n$$", 3),
  diagram: (view) => insertBlock(view, `${DIAGRAM}\n\`\`\``, DIAGRAM.length),
  footnote: insertFootnote,
  citation(view) {
    const { to } = view.state.selection.main;
    view.dispatch({
      changes: { from: to, insert: "[@]" },
      selection: { anchor: to + 2 },
      userEvent: "input",
    });
    return startCompletion(view);
  },
  rule: (view) => insertBlock(view, "---\n"),
  insert: startCompletion,
  find: openSearchPanel,
};

const NODES = { bold: "StrongEmphasis", italic: "Emphasis", strike: "Strikethrough", code: "InlineCode" };
const PREFIXES = {
  paragraph: /^$/,
  heading1: /^# /,
  heading2: /^## /,
  heading3: /^### /,
  bullets: /^[-*+]/,
  numbers: /^\d/,
  quote: /^>/,
};

/** Whether the selection already has what the command gives. */
export function isActive(state, command) {
  const { main } = state.selection;
  if (command in NODES) return Boolean(enclosing(state, main, NODES[command]));
  return PREFIXES[command].test(state.doc.lineAt(main.from).text.match(BLOCK_MARK)[2] ?? "");
}

export const formattingKeys = Prec.high(
  keymap.of([
    { key: "Mod-b", run: commands.bold },
    { key: "Mod-i", run: commands.italic },
    { key: "Mod-e", run: commands.code },
    { key: "Mod-Shift-x", run: commands.strike },
    { key: "Mod-Shift-7", run: commands.numbers },
    { key: "Mod-Shift-8", run: commands.bullets },
    { key: "Mod-Shift-9", run: commands.quote },
    { key: "Mod-Alt-f", run: commands.footnote },
    ...[1, 2, 3].map((level) => ({ key: `Mod-Alt-${level}`, run: heading(level) })),
  ]),
);
