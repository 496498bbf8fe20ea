// Choosing files, and sending them.
import { upload } from "../api.js";
import { showNews, showProblem } from "./notices.js";
import { $, onClick } from "./studio.js";

onClick("[data-choose]", (button) => $(button.dataset.choose).click());

/** Gives what the server made of each file that it took, and shows why it refused the others. */
export async function uploadAll(path, files) {
  const [taken, problems] = [[], []];
  for (const file of files) {
    showNews(interpolate(gettext("Importing %s…"), [file.name]), { stays: true });
    try {
      taken.push(await upload(path, file));
    } catch (error) {
      problems.push(error.message);
    }
  }
  showNews("");
  showProblem(problems.join("\n"));
  return taken;
}
