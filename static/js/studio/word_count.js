// The count above the page, and how far it is to the document's word goal.
import { api } from "../api.js";
import { countedFrom, countWords, runningCounts } from "../editor/count.js";
import { element } from "../editor/render.js";
import { showProblem } from "./notices.js";
import { currentEditor } from "./page.js";
import { $, emit, on, onClick, setText } from "./studio.js";

const form = $("#goal-form");
const field = form.elements.word_goal;
let timer = 0;

// The list of documents is drawn again whenever anyone changes one's settings, so its figure is the present one.
const goalOf = ({ id }) => Number($(`#open-${id}`)?.dataset.wordGoal ?? 0);

function selectedWords({ doc, selection }, totals) {
  const [from, to] = [selection.main.from, selection.main.to].map((at) => Math.max(at, countedFrom(doc)));
  const [first, last] = [doc.lineAt(from), doc.lineAt(to)];
  if (first.number === last.number) return countWords(doc.sliceString(from, to));
  const ends = `${doc.sliceString(from, first.to)}\n${doc.sliceString(last.from, to)}`;
  return countWords(ends) + totals[last.number - 1] - totals[first.number];
}

function drawGoal(total, goal) {
  const share = goal ? Math.min(total / goal, 1) : 0;
  const left = Math.max(goal - total, 0);
  $("#goal").hidden = !goal;
  $("#goal").style.setProperty("--share", share);
  $("#goal").classList.toggle("reached", !left);
  setText("#goal", (Math.floor(share * 100) / 100).toLocaleString(undefined, { style: "percent" }));
  const rest = interpolate(ngettext("%s word to go", "%s words to go", left), [left.toLocaleString()]);
  setText("#goal-state", goal ? (left ? rest : gettext("You have reached the goal.")) : "");
  $("#remove-goal").hidden = !goal;
  if (!$("#counts").open) field.value = goal || "";
}

function draw() {
  timer = 0;
  const editor = currentEditor();
  if (!editor) return;
  const { state } = editor.view;
  if (editor.kind === "code") {
    const { lines } = state.doc;
    return setText(
      "#line-count",
      interpolate(ngettext("%s line", "%s lines", lines), [lines.toLocaleString()]),
    );
  }
  const totals = runningCounts(state.doc);
  const total = totals.at(-1);
  $("#count").textContent = interpolate(ngettext("%s word", "%s words", total), [total.toLocaleString()]);
  if (!state.selection.main.empty)
    $("#count").prepend(element("span", "", `${selectedWords(state, totals).toLocaleString()} / `));
  drawGoal(total, goalOf(editor));
}

function drawSoon() {
  if (!timer) timer = setTimeout(draw, 250);
}
on("editor-changed", drawSoon);
$("#documents").addEventListener("htmx:afterSettle", draw);
$("#counts").addEventListener("toggle", ({ target }) => (target.open ? field.focus() : draw()));
field.addEventListener("focus", () => field.select());

async function setGoal(goal) {
  const { id, view } = currentEditor();
  try {
    await api("PATCH", `/documents/${id}`, { word_goal: goal });
    $("#counts").open = false;
    view.focus();
  } catch (error) {
    showProblem(error.message);
  }
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  emit("saving", setGoal(Number(field.value)));
});
onClick("#remove-goal", () => emit("saving", setGoal(0)));
