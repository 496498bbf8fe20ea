// Keeps the server-rendered list of versions current.
import htmx from "../../vendor/htmx.js";
import { openSheet } from "./page.js";
import { $, on } from "./studio.js";

function refreshVersions() {
  const sheet = openSheet();
  $("#no-versions").hidden = Boolean(sheet);
  $("#versions").hidden = !sheet;
  if (sheet && !$("#versions-panel").hidden) {
    htmx.ajax("GET", `/documents/${sheet.id}/versions`, { source: "#versions", target: "#versions" });
  }
}

on("document", ({ document_id: id }) => id === openSheet()?.id && refreshVersions());
for (const name of ["document-opened", "panel-opened"]) on(name, refreshVersions);
