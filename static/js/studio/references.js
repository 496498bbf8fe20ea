// The window of references, and keeping the citations on screen up to date with them.
import { fetchInto } from "../api.js";
import { refreshReferences } from "../editor/references.js";
import { $, on, projectId } from "./studio.js";
import { uploadAll } from "./uploads.js";

for (const name of ["project", "connected"]) on(name, refreshReferences);

on("form-sent", ({ form }) => form.matches(".reference-form") && $("#all-references").click());

$("#window").addEventListener("change", async ({ target }) => {
  if (target.id !== "reference-file") return;
  const results = await uploadAll(`/projects/${projectId}/references/import`, [...target.files]);
  target.value = "";
  if (!results.length) return;
  await fetchInto($("#window > div"), `/projects/${projectId}/references`);
  const all = (name) => results.flatMap((result) => result[name]);
  const counts = ["added", "updated", "unchanged"].map((name) => all(name).length);
  const summary = interpolate(gettext("Added: %s. Updated: %s. Already here: %s."), counts);
  Object.assign($("#imported-references"), {
    hidden: false,
    textContent: [summary, ...all("warnings")].join("\n"),
  });
});
