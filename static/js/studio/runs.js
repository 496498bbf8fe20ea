// The runs under way in this project, in whatever mode, rebuilt from their events.
import { emit, on } from "./studio.js";

const runs = new Map();
const shown = new Map();
const startedHere = new Set();
let awaitsRun = false;

export const wasStartedHere = (id) => startedHere.has(id);
export const activeRuns = () => [...runs.values()];
/** Of the conversation on show in that mode. One that the writer has left goes on unseen. */
export const runOf = (mode) =>
  activeRuns().findLast(
    (run) => run.mode === mode && run.conversation === (shown.get(mode) || run.conversation),
  );

on("thread-drawn", ({ mode, conversation }) => {
  if (shown.get(mode) === conversation) return;
  shown.set(mode, conversation);
  emit("runs-changed");
});

on("sent", () => {
  awaitsRun = true;
});
on("error", () => {
  awaitsRun = false;
});

on("disconnected", () => {
  runs.clear();
  emit("runs-changed");
});

on("run-event", (event) => {
  if (event.type === "run" || event.type === "snapshot") {
    const {
      run_id: id,
      mode,
      conversation_id: conversation,
      messages = [],
      draft = null,
      progress = null,
    } = event;
    if (awaitsRun && !runs.has(id)) {
      startedHere.add(id);
      awaitsRun = false;
    }
    runs.set(id, {
      id,
      mode,
      conversation,
      messages,
      draft: draft && { ...draft, id: `${id}:${event.seq}` },
      progress,
    });
    emit("run-accepted", event.request_id);
  }
  const run = runs.get(event.run_id);
  if (!run) return;
  if (event.type !== "snapshot") run.progress = event.type === "progress" ? event : null;
  if (event.type === "token" || event.type === "reasoning") {
    if (run.messages.at(-1)?.id !== event.message_id) run.messages.push({ id: event.message_id, text: "" });
    const [reply, part] = [run.messages.at(-1), event.type === "token" ? "text" : "reasoning"];
    reply[part] = (reply[part] ?? "") + event.text;
  } else if (event.type === "draft") {
    if (!run.draft) emit("draft-began", event.document_id);
    if (event.replace) run.draft = null;
    run.draft = {
      ...event,
      id: run.draft?.id ?? `${run.id}:${event.seq}`,
      text: (run.draft?.text ?? "") + event.text,
    };
  } else if (event.type === "tool") {
    run.draft = null;
  } else if (event.type === "done") {
    emit("run-ending", run);
    runs.delete(run.id);
  }
  if (["run", "snapshot", "tool", "done"].includes(event.type)) emit("thread-changed", run.mode);
  emit("runs-changed");
});
