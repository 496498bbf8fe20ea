// The progress and the failure of a turn while the chat is out of view, as on a phone's other tabs.
import { showProblem } from "./notices.js";
import { activeRuns } from "./runs.js";
import { send } from "./socket.js";
import { $, emit, on, onClick, setText } from "./studio.js";

const newestRun = () => activeRuns().at(-1);

on("runs-changed", () => {
  const run = newestRun();
  $("#activity").hidden = !run;
  if (!run) return;
  const { draft, progress } = run;
  const parts = [draft?.note, progress?.text].filter(Boolean);
  setText("#activity-text", parts.join(" ") || (draft ? gettext("Writing") : gettext("Thinking")));
  $("#activity progress").hidden = typeof progress?.fraction !== "number";
  $("#activity progress").value = progress?.fraction ?? 0;
});
on("run-event", ({ type, message }) => type === "error" && !$("#chat").offsetParent && showProblem(message));

onClick("#show-activity", () => emit("show-tab", newestRun()?.draft ? "page" : "chat"));
onClick("#stop-activity", () => send({ type: "cancel", run_id: newestRun()?.id }));
