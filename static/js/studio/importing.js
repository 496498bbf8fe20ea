// Importing files as documents, and taking back an edited copy of one.
import { showReport } from "./notices.js";
import { currentEditor, saveAll, showDocument } from "./page.js";
import { $, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

async function importFiles(files) {
  showReport([]);
  const documents = await uploadAll(`/projects/${projectId}/documents/import`, files, { tidy: true });
  if (documents.length) await showDocument(documents.at(-1).id);
}

async function takeBack(files) {
  const { id } = currentEditor();
  showReport([]);
  await saveAll();
  for (const result of await uploadAll(`/documents/${id}/import`, files)) {
    const summary =
      result.suggestions_added || result.comments_added
        ? gettext("New suggestions: %(suggestions_added)s. New comments: %(comments_added)s.")
        : gettext("The file has no changes or comments that are not here already.");
    showReport([interpolate(summary, result, true), ...result.warnings]);
  }
}

$("#edited-file").addEventListener("change", ({ target }) => {
  takeBack([...target.files]);
  target.value = "";
});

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
