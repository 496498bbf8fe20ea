// The toolbars at the selection and over a table, and the fields for a link's address and for an instruction.
import { commands, isActive, linkAt, setLink } from "../editor/formatting.js";
import { anyTableAt, currentCell, isSource } from "../editor/table_cells.js";
import { tableCommands } from "../editor/table_commands.js";
import { float } from "./floating.js";
import { currentMode } from "./modes.js";
import { currentEditor } from "./page.js";
import { runOf } from "./runs.js";
import { $, on, onClick } from "./studio.js";
import { sendFrom } from "./turns.js";

const bar = $("#selection-toolbar");
const tableBar = $("#table-toolbar");
const [linkForm, changeForm] = [$("#link-form"), $("#change-form")];
// A phone puts its own menu above the selection.
const touch = matchMedia("(pointer: coarse)");
let openForm = null;
let isDragging = false;

function showForm(form) {
  openForm = form;
  for (const each of bar.children) each.hidden = each !== (form ?? bar.firstElementChild);
}

function markActive(state) {
  bar.classList.toggle("in-cell", Boolean(currentCell(state)));
  for (const button of bar.querySelectorAll("[data-command][aria-pressed]"))
    button.ariaPressed = isActive(state, button.dataset.command);
}

const drawBar = float(bar, {
  isWanted({ state }) {
    if (openForm && !openForm.contains(document.activeElement)) showForm(null);
    const isWanted = Boolean(openForm) || !(state.selection.main.empty || isDragging);
    if (isWanted) markActive(state);
    return isWanted;
  },
  anchorIn(view) {
    const { from, to } = view.state.selection.main;
    const { viewport } = view;
    if (to < viewport.from || from > viewport.to) return null;
    const start = view.coordsAtPos(Math.max(from, viewport.from), 1);
    const end = view.coordsAtPos(Math.min(to, viewport.to), -1);
    if (!start || !end) return null;
    const left =
      start.top === end.top && from < to ? (start.left + end.left - bar.offsetWidth) / 2 : start.left;
    return { left, top: start.top, bottom: end.bottom, prefersBelow: touch.matches };
  },
});

$("#editors").addEventListener(
  "mousedown",
  () => {
    isDragging = true;
  },
  true,
);
for (const name of ["mouseup", "dragend", "contextmenu"]) {
  addEventListener(name, () => {
    isDragging = false;
    drawBar();
  });
}

function ask(form) {
  showForm(form);
  bar.hidden = false;
  bar.classList.remove("out-of-view");
  form.elements[0].focus();
  form.elements[0].select();
  currentEditor().view.dispatch({ scrollIntoView: true });
}

function askForLink() {
  const link = linkAt(currentEditor().view.state);
  linkForm.elements.address.value = link?.address ?? "";
  $("#remove-link").hidden = !link;
  ask(linkForm);
}
function link(address) {
  const { view } = currentEditor();
  view.focus();
  setLink(view, address);
}
onClick("[data-link]", askForLink);
onClick("#remove-link", () => link(""));
linkForm.addEventListener("submit", (event) => {
  event.preventDefault();
  link(linkForm.elements.address.value);
});

function askForChange() {
  const { empty } = currentEditor().view.state.selection.main;
  changeForm.elements[0].placeholder = empty
    ? gettext("What should it say?")
    : gettext("What should change?");
  ask(changeForm);
}
onClick("[data-change-here]", askForChange);
changeForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  const editor = currentEditor();
  const { from, to } = editor.view.state.selection.main;
  const isAccepted = await sendFrom(changeForm.elements[0], () => ({ selection: editor.selection }));
  if (!isAccepted || !changeForm.contains(document.activeElement)) return;
  // The draft of a whole document is shown only while the text does not have the focus.
  if (to - from === editor.view.state.doc.length) document.activeElement.blur();
  else editor.view.focus();
});
on("runs-changed", () => {
  changeForm.querySelector("button").disabled = Boolean(runOf(currentMode()));
});

$("#editors").addEventListener(
  "keydown",
  (event) => {
    const { state } = currentEditor().view;
    if (
      !event.target.isContentEditable ||
      !(event.ctrlKey || event.metaKey) ||
      event.altKey ||
      state.readOnly
    )
      return;
    if (event.key === "k" && currentEditor().kind !== "code") askForLink();
    else if (event.key === "j" && !state.selection.main.empty) askForChange();
    else return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

onClick("[data-command]", ({ dataset }) => {
  const { view } = currentEditor();
  view.focus();
  ({ ...commands, ...tableCommands })[dataset.command](view);
});

float(tableBar, {
  isWanted({ state }) {
    const { head, empty } = state.selection.main;
    const table = empty && !openForm && !state.readOnly && anyTableAt(state, head);
    if (!table) return false;
    const cell = currentCell(state);
    const button = (name) => tableBar.querySelector(`[data-command=${name}]`);
    for (const name of ["rowAbove", "removeRow"]) button(name).disabled = cell?.row === table.first;
    button("tableSource").ariaPressed = !cell;
    return Boolean(cell) || isSource(state, table);
  },
  anchorIn(view) {
    const { from, to } = anyTableAt(view.state, view.state.selection.main.head) ?? {};
    if (from === undefined) return null;
    const [top, bottom] = [view.lineBlockAt(from).top, view.lineBlockAt(to).bottom];
    const { left } = view.contentDOM.getBoundingClientRect();
    return { left, top: view.documentTop + top, bottom: view.documentTop + bottom, gap: 1 };
  },
});
