// The review panel: its button, showing a report when it arrives, and the ways on from a finding.
import { EditorView } from "../../vendor/editor.js";
import { toUnits } from "../editor/offsets.js";
import { showProblem } from "./notices.js";
import { currentEditor, showDocument } from "./page.js";
import { $, emit, on, onClick } from "./studio.js";
import { takeTurn } from "./turns.js";

$("#review").addEventListener("submit", (event) => {
  event.preventDefault();
  const review = [...event.target.querySelectorAll(":checked")].map(({ value }) => value);
  if (!currentEditor()) showProblem(gettext("Open the document that is to be reviewed."));
  else if (!review.length) showProblem(gettext("Choose at least one judge or persona."));
  else takeTurn(() => ({ review }));
});

on(
  "run-event",
  ({ report_id, document_id }) =>
    report_id && document_id === currentEditor()?.id && emit("show-panel", "review"),
);

// The request waits in the composer, so that the writer can add what only they know.
onClick("[data-work-on]", (button) => {
  const finding = button.closest("li");
  const passage = finding.querySelector("blockquote")?.textContent;
  const problems = [...finding.querySelectorAll(".problem")].map(({ textContent }) => textContent);
  const quoted = [...(passage ? [`“${passage}”`] : []), ...problems].join("\n").replace(/^/gm, "> ");
  emit("show-tab", "chat");
  emit("compose", `${quoted}\n\n${gettext("Work on this finding of the review.")} `);
});

// The text may have moved since the review, so of several places the nearest is taken.
onClick("[data-finding]", async ({ dataset: { finding, near } }) => {
  await showDocument(currentEditor().id);
  const { view, text } = currentEditor();
  const then = toUnits(text, Number(near));
  const [from] = [text.lastIndexOf(finding, then), text.indexOf(finding, then)]
    .filter((at) => at >= 0)
    .sort((one, other) => Math.abs(one - then) - Math.abs(other - then));
  if (from === undefined) throw new Error(gettext("The passage has changed since."));
  view.dispatch({
    selection: { anchor: from + finding.length, head: from },
    effects: EditorView.scrollIntoView(from, { y: "center" }),
  });
  view.focus();
});
