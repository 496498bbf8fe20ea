// The memory panel, the memories behind a reply, and the draft check.
import htmx from "../../vendor/htmx.js";
import { api, upload } from "../api.js";
import { currentMode } from "./modes.js";
import { openSheet, saveAll } from "./page.js";
import { $, on, onClick, projectId, showNews, showProblem } from "./studio.js";

const editing = () => $("#memories .memory > .stack:not([hidden])");
const memoryOf = (element) => element.closest("[data-memory]").dataset.memory;
const openStories = new Set();

function refresh() {
  if (!$("#memory-panel").hidden) htmx.trigger("#memories", "refresh");
}
for (const name of ["memory", "thread-changed", "mode-changed", "panel-opened", "connected"])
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
onClick("[data-edit]", (button) => {
  const form = button.closest(".memory").querySelector(".stack");
  form.hidden = false;
  form.elements.content.focus();
});

async function unfold(button, place, path, shown) {
  button.setAttribute("aria-expanded", shown);
  place.hidden = !shown;
  if (shown) await htmx.ajax("GET", path, { source: place, target: place });
}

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

// The thread is drawn again whenever a background job ends, which must not fold what the writer is reading.
const openGiven = new Set();
const givenButtons = (runId) => [...document.querySelectorAll(`[data-given="${runId}"]`)];
const replyOf = (button) => `${button.dataset.given} ${givenButtons(button.dataset.given).indexOf(button)}`;
function drawGiven(button) {
  const place = button.parentElement.nextElementSibling;
  return unfold(button, place, `/runs/${button.dataset.given}/memories`, openGiven.has(replyOf(button)));
}
onClick("[data-given]", (button) => {
  if (!openGiven.delete(replyOf(button))) openGiven.add(replyOf(button));
  return drawGiven(button);
});
$("#thread").addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === $("#thread") && openGiven.size) target.querySelectorAll("[data-given]").forEach(drawGiven);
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

$("#memory-file").addEventListener("change", async ({ target }) => {
  try {
    const { added } = await upload(`/projects/${projectId}/memories/import`, target.files[0]);
    showProblem("");
    showNews(interpolate(gettext("New memories: %s."), [added]));
  } catch (error) {
    showProblem(error.message);
  }
  target.value = "";
});
on("form-sent", ({ form }) => form.closest("#guide-dialog")?.close());

onClick("[data-check]", async () => {
  const { id } = openSheet();
  await saveAll();
  showNews(gettext("Checking against memory…"), { stays: true });
  await api("POST", `/documents/${id}/check`).catch((error) => {
    showNews("");
    throw error;
  });
});

on("memory", ({ outcome, count, error }) => {
  const news = {
    checked: count ? gettext("New suggestions from memory: %s.") : gettext("The check found nothing new."),
    proposed: count ? gettext("Memories to approve: %s.") : gettext("No new rule was found."),
    tidied: count ? gettext("Tidied up. Steps taken: %s.") : gettext("Nothing needed tidying."),
  }[outcome];
  if (news) showNews(interpolate(news, [count]));
  if (error) {
    showNews("");
    showProblem(error);
  }
});
