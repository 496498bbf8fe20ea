// The review panel's button, and showing a report when it arrives.
import { showProblem } from "./notices.js";
import { openSheet } from "./page.js";
import { $, emit, on } from "./studio.js";
import { takeTurn } from "./turns.js";

$("#review").addEventListener("submit", (event) => {
  event.preventDefault();
  const review = [...event.target.querySelectorAll(":checked")].map(({ value }) => value);
  if (!openSheet()) showProblem(gettext("Open the document that is to be reviewed."));
  else if (!review.length) showProblem(gettext("Choose at least one judge or persona."));
  else takeTurn(() => ({ review }));
});

on(
  "run-event",
  ({ report_id, document_id }) =>
    report_id && document_id === openSheet()?.id && emit("show-panel", "review"),
);
