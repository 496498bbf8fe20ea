// The memory panel.
import htmx from "../../vendor/htmx.js";
import { api, upload } from "../api.js";
import { unfold } from "./fragments.js";
import { currentMode } from "./modes.js";
import { showNews, showProblem } from "./notices.js";
import { $, on, onClick, projectId } from "./studio.js";

const editing = () => $("#memories .memory > .stack:not([hidden])");
const memoryOf = (element) => element.closest("[data-memory]").dataset.memory;
const openStories = new Set();

function refresh() {
  if (!$("#memory-panel").hidden) htmx.trigger("#memories", "refresh");
}
for (const name of ["memory", "thread-changed", "conversation", "mode-changed", "panel-opened", "connected"])
  on(name, refresh);
$("#memory-search").addEventListener("input", refresh);
$("#memory-options").addEventListener("toggle", refresh);
onClick("[data-all-memories]", () => {
  $("#memory-search [name=all]").value = "yes";
  refresh();
});

// The filters are drawn again only when their choices change, or a late answer would undo a newer choice.
const choicesIn = (place) =>
  [...place.querySelectorAll("option")].map((each) => each.value + each.text).join();
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  if (detail.target.id === "memory-filters")
    detail.shouldSwap = choicesIn(detail.target) !== choicesIn(detail.fragment);
});

// A memory that is being edited must not be swept away by a live update.
$("#memories").addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (editing()) detail.shouldSwap = false;
});
$("#memories").addEventListener("reset", ({ target }) => {
  if (target.matches(".stack")) target.hidden = true;
  refresh();
});
// The refusal has quoted what the memory says now, so saving again is the writer's own choice.
on("form-refused", async ({ form, error }) => {
  if (form.matches(".memory > .stack") && error.status === 409)
    form.elements.base_content.value = (await api("GET", `/memories/${memoryOf(form)}`)).content;
});
onClick("[data-edit]", (button) => {
  const form = button.closest(".memory").querySelector(".stack");
  form.hidden = false;
  form.elements.content.focus();
});

function drawStory(button) {
  const id = memoryOf(button);
  return unfold(
    button,
    button.closest(".memory").querySelector(".story"),
    `/memories/${id}`,
    openStories.has(id),
  );
}
onClick("[data-story]", (button) => {
  if (!openStories.delete(memoryOf(button))) openStories.add(memoryOf(button));
  return drawStory(button);
});
$("#memories").addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === $("#memories")) target.querySelectorAll("[data-story]").forEach(drawStory);
});

onClick("[data-erase]", async (button) => {
  if (confirm(gettext("Erase this memory and its history for good?")))
    await api("POST", `/memories/${memoryOf(button)}/erase`);
});
onClick("[data-switch]", (box) =>
  api("PATCH", `/projects/${projectId}/memory-settings?mode=${currentMode()}`, {
    [box.dataset.switch]: box.checked,
  }),
);

$("#memory-panel").addEventListener("change", async ({ target }) => {
  if (!target.dataset.import) return;
  try {
    const { added, dropped_title: title } = await upload(target.dataset.import, target.files[0]);
    const news = title
      ? gettext("New memories: %s. The title “%s” was left out.")
      : gettext("New memories: %s.");
    showProblem("");
    showNews(interpolate(news, [added, title]));
  } catch (error) {
    showProblem(error.message);
  }
  target.value = "";
});
