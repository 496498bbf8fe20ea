// The panel of the open document's headings, with the length of each section and where the writer is.
import { EditorView } from "../../vendor/editor.js";
import { runningCounts } from "../editor/count.js";
import { frontMatter } from "../editor/notation.js";
import { element, plainText } from "../editor/render.js";
import { currentEditor } from "./page.js";
import { $, emit, on, onClick } from "./studio.js";

const STARTS_PARAGRAPH = /^ {0,3}(?![-*+] |\d+[.)] |[#>|]|```|~~~|[-=*_ ]*$)\S/;
const list = $("#outline");
let shown = [];
let timer = 0;

const proseView = () => (currentEditor()?.kind === "markdown" ? currentEditor().view : null);

// By lines, because the editor parses a long document only as far as it is in view.
function* headingsOf(doc) {
  const opening = frontMatter((from, to) => doc.sliceString(from, to));
  let [fence, number, earlier, previous] = [null, opening ? opening.split("\n").length : 0, "", ""];
  for (const line of number < doc.lines ? doc.iterLines(number + 1) : []) {
    number++;
    const mark = line.match(/^ {0,3}(`{3,}|~{3,})/)?.[1];
    if (mark) fence = fence ? (mark.startsWith(fence) ? null : fence) : mark;
    const hashes = !fence && line.match(/^ {0,3}(#{1,6})[ \t]+(\S.*)/);
    const underlined =
      !fence && /^ {0,3}(=+|-+) *$/.test(line) && !earlier.trim() && STARTS_PARAGRAPH.test(previous);
    if (hashes) yield { number, level: hashes[1].length, source: hashes[2].replace(/ #+ *$/, "") };
    else if (underlined) yield { number: number - 1, level: line.includes("=") ? 1 : 2, source: previous };
    [earlier, previous] = [previous, line];
  }
}

/** Each with its depth among the headings above it, and the words from it to the next of its rank. */
function sectionsOf(doc) {
  const totals = runningCounts(doc);
  const sections = [...headingsOf(doc)];
  const open = [];
  for (const section of [...sections, { level: 0, number: doc.lines + 1 }]) {
    while (open.at(-1)?.level >= section.level) {
      const ended = open.pop();
      ended.words = totals[section.number - 1] - totals[ended.number - 1];
    }
    section.depth = open.length;
    open.push(section);
  }
  return sections;
}

function newEntry() {
  const button = element("button", "");
  button.append(element("span", ""), element("small", ""));
  return button;
}

// The buttons are kept, so that someone else's typing does not take the focus from one.
function draw() {
  timer = 0;
  if (!list.parentElement.checkVisibility()) return;
  const before = shown;
  shown = proseView() ? sectionsOf(proseView().state.doc) : [];
  while (list.children.length > shown.length) list.lastChild.remove();
  for (const [index, { source, depth, words }] of shown.entries()) {
    const button = list.children[index] ?? list.appendChild(newEntry());
    const old = before[index];
    if (old?.source !== source) button.firstChild.textContent = plainText(source);
    if (old?.depth !== depth) button.className = `level-${Math.min(depth + 1, 4)}`;
    if (old?.words === words) continue;
    button.lastChild.textContent = words.toLocaleString();
    button.lastChild.title = interpolate(ngettext("%s word", "%s words", words), [words.toLocaleString()]);
  }
  $("#no-outline").hidden = shown.length > 0;
  markCurrent();
}

/** The section of the cursor or, if that has been scrolled away, the one at the top of the page. */
function markCurrent() {
  const view = proseView();
  if (!view || !shown.length) return;
  const { top, bottom } = view.scrollDOM.getBoundingClientRect();
  const [first, last] = [top + 48, bottom].map((y) => view.lineBlockAtHeight(y - view.documentTop));
  const { head } = view.state.selection.main;
  const line = view.state.doc.lineAt(head >= first.from && head <= last.to ? head : first.from).number;
  const current = list.children[shown.findLastIndex(({ number }) => number <= line)];
  const marked = list.querySelector("[aria-current]");
  if (current === marked) return;
  marked?.removeAttribute("aria-current");
  current?.setAttribute("aria-current", "location");
  if (!list.matches(":hover, :focus-within")) current?.scrollIntoView({ block: "nearest" });
}

function drawSoon() {
  if (!timer) timer = setTimeout(draw, 250);
}
for (const name of ["panel-opened", "document-opened", "editor-changed", "show-tab"]) on(name, drawSoon);
$("#editors").addEventListener("scroll", drawSoon, true);

onClick("#outline button", (button) => {
  const index = [...list.children].indexOf(button);
  // The text may have changed since the list was drawn.
  draw();
  const view = proseView();
  if (!shown[index]) return;
  const anchor = view.state.doc.line(shown[index].number).to;
  $("[data-close-version]")?.click();
  emit("show-tab", "page");
  view.dispatch({
    selection: { anchor },
    effects: EditorView.scrollIntoView(anchor, { y: "start", yMargin: 32 }),
  });
  view.focus();
});
list.addEventListener("keydown", (event) => {
  const next = { ArrowDown: "nextSibling", ArrowUp: "previousSibling" }[event.key];
  if (!next) return;
  event.preventDefault();
  event.target[next]?.focus();
});
