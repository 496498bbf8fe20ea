// Choosing files, and sending them.
import { upload } from "../api.js";
import { withProgress } from "./downloads.js";
import { showProblem, showReport } from "./notices.js";
import { $, onClick } from "./studio.js";

onClick("[data-choose]", (button) => $(button.dataset.choose).click());

/** Gives what the server made of each file that it took, and shows what it left out of those and why it refused the others. */
export async function uploadAll(path, files, fields) {
  const [taken, problems] = [[], []];
  for (const file of files) {
    const message = interpolate(gettext("Importing %s…"), [file.name]);
    try {
      taken.push(await withProgress(message, upload(path, file, fields)));
    } catch (error) {
      problems.push(error.message);
    }
  }
  showProblem(problems.join("\n"));
  showReport(taken.flatMap(warningsOf));
  return taken;
}

function warningsOf({ name, warnings = [], documents = [] }) {
  // Those of a zip name their own files.
  if (documents.length > 1) return warnings;
  // The window of references shows its own.
  if (!warnings.length || !name) return [];
  return interpolate(gettext("%(name)s: %(warnings)s"), { name, warnings: warnings.join(" ") }, true);
}
