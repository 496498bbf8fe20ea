// Exporting.
import { request } from "../api.js";
import { element, renderForPrint } from "../editor/render.js";
import { copy } from "./clipboard.js";
import { withProgress } from "./downloads.js";
import { currentEditor, requireSaved, saveAll } from "./page.js";
import { $, onClick, projectId } from "./studio.js";

/** Fetched first, so that a refusal is shown here and is not saved as the file. */
async function deliver(path, format) {
  await saveAll();
  requireSaved();
  const response = await withProgress(gettext("Preparing the file…"), request("GET", `${path}&images=true`));
  if (format === "print") {
    $("#print-frame")?.remove();
    const frame = Object.assign(element("iframe", "unseen"), { id: "print-frame", src: response.url });
    frame.onload = () => frame.contentWindow.print();
    document.body.append(frame);
  } else if (format === "rich") {
    const contents = { "text/html": await response.text(), "text/plain": currentEditor().text };
    await copy(contents, gettext("Copied. Paste it into your mail tool or WeChat."));
  } else {
    const header = response.headers.get("Content-Disposition");
    const encoded = header.match(/filename\*=utf-8''(.*)/i)?.[1];
    const download = encoded ? decodeURIComponent(encoded) : header.match(/filename="(.*)"/)[1];
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

onClick("[data-export]", ({ dataset }) => {
  const query = new URLSearchParams({ format: dataset.export, marks: "marks" in dataset });
  return deliver(`/documents/${currentEditor().id}/export?${query}`, dataset.export);
});

// The editor draws only what is in view, so the browser's own Print gets a copy of the whole document.
addEventListener("beforeprint", () => {
  const editor = currentEditor();
  if (editor?.kind === "code") $("#printed").replaceChildren(element("pre", "", editor.text));
  else if (editor) $("#printed").innerHTML = renderForPrint(editor.text);
});
addEventListener("afterprint", () => $("#printed").replaceChildren());
// The keys print the server's export, as the document's menu does.
addEventListener("keydown", (event) => {
  if (event.key !== "p" || !(event.ctrlKey || event.metaKey) || !currentEditor()) return;
  event.preventDefault();
  $("[data-export=print]").click();
});

onClick("[data-dialog='#export-dialog']", () => {
  const choices = [...document.querySelectorAll("#documents [data-open]")].map((button) => {
    const label = element("label", "choice", button.textContent);
    label.prepend(
      Object.assign(document.createElement("input"), {
        type: "checkbox",
        checked: true,
        value: button.dataset.open,
      }),
    );
    return label;
  });
  $("#export-choices").replaceChildren(...choices);
  $("#export-marks").checked = false;
});
onClick("[data-export-project]", ({ dataset: { exportProject: format } }) => {
  const chosen = format === "zip" ? [] : [...document.querySelectorAll("#export-choices :checked")];
  if (!chosen.length && format !== "zip") throw new Error(gettext("Choose at least one document."));
  $("#export-dialog").close();
  const query = new URLSearchParams([["format", format], ...chosen.map(({ value }) => ["document", value])]);
  if (format === "docx") query.set("marks", $("#export-marks").checked);
  return deliver(`/projects/${projectId}/export?${query}`, format);
});
