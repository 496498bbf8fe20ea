// Looking at a version takes the page's place until it is closed.
import htmx from "../../vendor/htmx.js";
import { saveAll, showDocument } from "./page.js";
import { $, on, onClick } from "./studio.js";

function close() {
  $("#version").replaceChildren();
}

onClick("[data-version]", async ({ dataset }) => {
  await saveAll();
  await showDocument(dataset.document);
  await htmx.ajax("GET", `/versions/${dataset.version}`, { source: "#version", target: "#version" });
  $("[data-close-version]")?.focus();
});
$("#version").addEventListener("htmx:afterSettle", () => {
  $("#version :is(ins, del)")?.scrollIntoView({ block: "center" });
});
onClick("[data-close-version]", close);
on("document-opened", close);
on("form-sent", ({ form }) => form.matches("[data-closes-version]") && close());
