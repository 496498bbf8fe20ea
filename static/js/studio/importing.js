// Importing files as documents.
import { showDocument } from "./page.js";
import { $, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

async function importFiles(files) {
  const last = (await uploadAll(`/projects/${projectId}/documents/import`, files)).at(-1);
  if (last) await showDocument(last.id);
}

$("#import-file").addEventListener("change", ({ target }) => {
  importFiles([...target.files]);
  target.value = "";
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  const onProse = event.target.closest?.("#editors .markdown .cm-content");
  const files = [...event.dataTransfer.files].filter((file) => !(onProse && file.type.startsWith("image/")));
  if (event.dataTransfer.files.length) event.preventDefault();
  if (files.length && !event.target.closest?.("#chat")) importFiles(files);
});
