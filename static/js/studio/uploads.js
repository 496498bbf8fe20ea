// Choosing files, and sending them.
import { upload } from "../api.js";
import { withProgress } from "./downloads.js";
import { showProblem } from "./notices.js";
import { $, onClick } from "./studio.js";

onClick("[data-choose]", (button) => $(button.dataset.choose).click());

/** Gives what the server made of each file that it took, and shows why it refused the others. */
export async function uploadAll(path, files) {
  const [taken, problems] = [[], []];
  for (const file of files) {
    const message = interpolate(gettext("Importing %s…"), [file.name]);
    try {
      taken.push(await withProgress(message, upload(path, file)));
    } catch (error) {
      problems.push(error.message);
    }
  }
  showProblem(problems.join("\n"));
  return taken;
}
