// Looking at a version takes the page's place until it is closed.
import { fetchInto } from "../api.js";
import { openSheet, saveAll, showDocument } from "./page.js";
import { $, on, onClick } from "./studio.js";

function close() {
  const hadFocus = $("#version :focus-visible");
  $("#version").replaceChildren();
  if (hadFocus) openSheet()?.view.focus();
}

onClick("[data-version]", async ({ dataset }) => {
  await saveAll();
  await showDocument(dataset.document);
  await fetchInto($("#version"), `/versions/${dataset.version}`);
  $("[data-close-version]")?.focus();
});
$("#version").addEventListener("htmx:afterSettle", () => {
  $("#version :is(ins, del)")?.scrollIntoView({ block: "center" });
});
onClick("[data-close-version]", close);
on("document-opened", close);
on("form-sent", ({ form }) => form.matches("[data-closes-version]") && close());
