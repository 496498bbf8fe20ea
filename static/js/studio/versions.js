// Looking at a version takes the page's place until it is closed.
import { fetchInto } from "../api.js";
import { isEscape } from "../keys.js";
import { currentEditor, saveAll, showDocument } from "./page.js";
import { $, on, onClick } from "./studio.js";

function close() {
  const hadFocus = $("#version :focus-visible");
  $("#version").replaceChildren();
  if (hadFocus) currentEditor()?.view.focus();
}

onClick("[data-version]", async ({ dataset }) => {
  await saveAll();
  await showDocument(dataset.document);
  await fetchInto($("#version"), `/versions/${dataset.version}`);
  $("[data-close-version]")?.focus();
});

/** The paragraphs, rows and the like that have a change, or in code the changes themselves. */
function changedPlaces() {
  const changes = [...document.querySelectorAll("#version :is(ins, del, [data-change])")];
  const placeOf = (each) =>
    each.closest("tr, [data-change]:not([data-change] *, td, th)") ??
    each.closest(".formatted :is(p, pre, h1, h2, h3, h4, h5, h6)");
  return [...new Set(changes.map((each) => placeOf(each) ?? each))];
}

function showChange(step) {
  const places = changedPlaces();
  const current = $("#version .current");
  const next = places.at((places.indexOf(current) + step) % places.length);
  $("#next-change").hidden = places.length < 2;
  current?.classList.remove("current");
  if (places.length > 1) next.classList.add("current");
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "center" });
}
$("#version").addEventListener("htmx:afterSettle", () => showChange(1));
onClick("#next-change", () => showChange(1));
$("#version").addEventListener("keydown", (event) => {
  if (event.key === "F8") showChange(event.shiftKey ? -1 : 1);
  else if (isEscape(event) && !event.target.matches("input, select")) close();
});
onClick("[data-close-version]", close);
on("document-opened", close);
on("form-sent", ({ form }) => form.matches("[data-closes-version]") && close());
