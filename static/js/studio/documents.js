// The list of documents: making, binning and ordering them.
import htmx from "../../vendor/htmx.js";
import { api } from "../api.js";
import "./batches.js";
import { showProblem } from "./notices.js";
import { currentEditor, requireSaved, showDocument } from "./page.js";
import { $, emit, on, onClick, projectId } from "./studio.js";

const list = $("#documents");
const refresh = () => htmx.trigger(list, "refresh");
const listed = () => [...list.querySelectorAll("[data-open]")];
const phaseOf = (element) => element.closest(".phase")?.dataset.phase || undefined;
const create = (fields) => api("POST", `/projects/${projectId}/documents`, fields);

function markOpen() {
  for (const button of listed())
    button.setAttribute("aria-current", button.dataset.open === currentEditor()?.id);
}
list.addEventListener("htmx:afterSettle", markOpen);
on("document-opened", markOpen);
on("panel-opened", () => list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }));
for (const name of ["connected", "project"]) on(name, refresh);
on("document", ({ document_id: id, edited }) => {
  // An edit matters to the list only if another document builds on this one.
  if (edited && !$(`#open-${id}[data-built-on]`)) return;
  refresh();
  emit("plan-changed");
});

on("form-sent", ({ form, answer }) => {
  if (!form.dataset.api?.endsWith("/advance")) return;
  const first = $(`.phase[data-phase="${answer.id}"] [data-open]`);
  if (first) showDocument(first.dataset.open).catch((error) => showProblem(error.message));
});

// As other links on the page do, one to “Name.md” opens with Ctrl and a click.
$("#editors").addEventListener(
  "mousedown",
  (event) => {
    const file = event.target.closest(".md-link")?.title.match(/^<?([^:/]+)\.md>?$/i)?.[1];
    if (!file || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    const name = new URLSearchParams(`name=${file.replace(/[+&]/g, encodeURIComponent)}`).get("name");
    const found = listed().find((button) => button.textContent.trim().toLowerCase() === name.toLowerCase());
    if (found) showDocument(found.dataset.open).catch((error) => showProblem(error.message));
    else showProblem(interpolate(gettext("This project has no document named “%s”."), [name]));
  },
  { capture: true },
);

onClick("[data-new-document]", async (button) => {
  await showDocument((await create({ kind: button.dataset.newDocument, phase_id: phaseOf(button) })).id);
  $("#document-name").focus();
  $("#document-name").select();
});
onClick("[data-duplicate]", async () => {
  await currentEditor().saver.sync();
  requireSaved();
  await showDocument((await api("POST", `/documents/${currentEditor().id}/duplicate`)).id);
});
onClick("[data-bin]", async () => {
  await currentEditor().saver.sync();
  await api("DELETE", `/documents/${currentEditor().id}`);
});

/** To where `other` is, which may be in another phase. */
function move(id, other, shift = 0) {
  const index = Math.max(listed().indexOf(other) + shift, 0);
  return api("PATCH", `/documents/${id}`, { index, phase_id: phaseOf(other) ?? null });
}
onClick("[data-move]", ({ dataset }) => {
  const [own, step] = [$(`#open-${currentEditor().id}`), Number(dataset.move)];
  const next = listed()[listed().indexOf(own) + step];
  // Crossing into the next phase is a step of its own.
  return next && move(own.dataset.open, next, phaseOf(next) === phaseOf(own) ? 0 : -step);
});

const DRAGGED = "application/x-cocreate-document";
list.addEventListener("dragstart", ({ target, dataTransfer }) => {
  dataTransfer.setData(DRAGGED, target.querySelector("[data-open]").dataset.open);
});
list.addEventListener(
  "dragover",
  (event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault(),
);
list.addEventListener("drop", ({ target, dataTransfer }) => {
  const other = target.closest("li")?.querySelector("[data-open]") ?? target.closest(".phase");
  const id = dataTransfer.getData(DRAGGED);
  if (id && other) move(id, other).catch((error) => showProblem(error.message));
});
