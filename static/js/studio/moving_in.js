// Importing another product's conversations and memories, and taking the project to another studio.
import htmx from "../../vendor/htmx.js";
import { api, request } from "../api.js";
import { element } from "../editor/render.js";
import { uploadLarge } from "../large_upload.js";
import { showNews, showProblem } from "./notices.js";
import { requireSaved, saveAll } from "./page.js";
import { $, emit, on, onClick, projectId, setText } from "./studio.js";

// So many rows are drawn at a time, and so many conversations go in one request.
const PAGE = 100;
const PER_REQUEST = 100;

const dialog = $("#conversations-dialog");
const form = $("#conversations-dialog [data-import-step=pick]");
const list = $("#conversations-found");
const all = $("#conversations-all");
const dates = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium" });
const figure = (number) => number.toLocaleString(document.documentElement.lang);
const picked = new Set();
let [upload, matching, work] = [null, [], null];

function showStep(name) {
  for (const step of dialog.querySelectorAll("[data-import-step]"))
    step.hidden = step.dataset.importStep !== name;
  dialog.querySelector(`[data-import-step=${name}] :is(button, input)`).focus();
}

/** Without a share, it only shows that something is going on. */
function showProgress(text, share) {
  setText("#conversations-doing", text);
  if (share === undefined) $("#conversations-progress").removeAttribute("value");
  else $("#conversations-progress").value = share;
}

function showProblems(place, summary, problems) {
  place.hidden = !problems.length;
  place.querySelector("summary").textContent = interpolate(summary, [figure(problems.length)]);
  const items = problems.map(({ title, reason }) => element("li", "", `${title}: ${reason}`));
  place.querySelector("ul").replaceChildren(...items);
}

function discardUpload() {
  // If this fails, the server deletes it within the hour.
  if (upload) api("DELETE", `/conversation-uploads/${upload.id}`).catch(() => {});
  upload = null;
}

async function send(file) {
  work = new AbortController();
  showProblem("");
  showProgress(interpolate(gettext("Sending %s…"), [file.name]), 0);
  showStep("busy");
  const onProgress = (share) =>
    share < 1
      ? showProgress(interpolate(gettext("Sending %s…"), [file.name]), share)
      : showProgress(interpolate(gettext("Reading %s…"), [file.name]));
  try {
    const path = `/projects/${projectId}/conversation-uploads`;
    upload = await uploadLarge(path, file, { onProgress, signal: work.signal });
  } catch (error) {
    showStep("choose");
    return dialog.open && showProblem(error.message);
  }
  picked.clear();
  $("#conversations-search").value = "";
  showProblems($("#conversations-unreadable"), gettext("Could not be read: %s"), upload.unreadable);
  search();
  showStep("pick");
}

function row({ id, title, updated_at, messages, documents, imported }) {
  const about = [
    dates.format(new Date(updated_at)),
    interpolate(ngettext("%s message", "%s messages", messages), [figure(messages)]),
    documents && interpolate(ngettext("%s document", "%s documents", documents), [figure(documents)]),
    imported && gettext("imported before"),
  ];
  const [label, words] = [element("label", "choice"), element("span", "stacked")];
  words.append(element("span", "", title), element("small", "", about.filter(Boolean).join(" · ")));
  const box = Object.assign(element("input"), { type: "checkbox", value: id, checked: picked.has(id) });
  label.append(box, words);
  return label;
}

function drawMore() {
  const drawn = list.childElementCount;
  list.append(...matching.slice(drawn, drawn + PAGE).map(row));
}

function search() {
  const words = $("#conversations-search").value.toLowerCase().split(/\s+/);
  matching = upload.conversations.filter(({ title }) =>
    words.every((word) => title.toLowerCase().includes(word)),
  );
  list.replaceChildren();
  list.scrollTop = 0;
  drawMore();
  if (!matching.length) list.append(element("p", "empty", gettext("No title has these words.")));
  count();
}

function count() {
  const chosen = matching.filter(({ id }) => picked.has(id)).length;
  all.checked = chosen > 0 && chosen === matching.length;
  all.indeterminate = chosen > 0 && !all.checked;
  all.disabled = !matching.length;
  all.nextElementSibling.textContent = interpolate(gettext("Select all (%s)"), [figure(matching.length)]);
  setText("#conversations-count", interpolate(gettext("Selected: %s"), [figure(picked.size)]));
  form.querySelector(".primary").disabled = !picked.size;
}

async function importPicked() {
  work = new AbortController();
  const { signal } = work;
  const [ids, path] = [[...picked], `/conversation-uploads/${upload.id}/import`];
  const sums = { imported: 0, updated: 0, unchanged: 0, documents: 0, left_out: 0 };
  const problems = [...upload.unreadable];
  showProblem("");
  showStep("busy");
  try {
    for (let done = 0; done < ids.length && !signal.aborted; done += PER_REQUEST) {
      const text = interpolate(gettext("Importing: %s of %s"), [figure(done), figure(ids.length)]);
      showProgress(text, done / ids.length);
      const conversations = ids.slice(done, done + PER_REQUEST);
      const report = await api("POST", path, { conversations, documents: form.elements.documents.checked });
      for (const name of Object.keys(sums)) sums[name] += report[name];
      problems.push(...report.unreadable, ...report.warnings);
    }
  } catch (error) {
    // What has come in stays, and importing the same again makes no twins.
    showStep(error.status === 404 ? "choose" : "pick");
    return showProblem(error.message);
  }
  const lines = [
    [signal.aborted, gettext("Stopped.")],
    [true, gettext("Conversations imported: %s."), sums.imported],
    [sums.updated, gettext("Brought up to date: %s."), sums.updated],
    [sums.unchanged, gettext("Here already: %s."), sums.unchanged],
    [sums.documents, gettext("Documents: %s."), sums.documents],
    [sums.left_out, gettext("Pictures and files, which are not imported: %s."), sums.left_out],
  ].flatMap(([applies, text, number = 0]) => (applies ? [interpolate(text, [figure(number)])] : []));
  setText("#conversations-report", lines.join(" "));
  showProblems($("#conversations-problems"), gettext("Left out, in whole or in part: %s"), problems);
  discardUpload();
  showStep("done");
  if (!dialog.open) showNews(lines.join(" "));
}

onClick("[data-import-conversations]", () => {
  $("#window").close();
  dialog.showModal();
  if (!upload) showStep("choose");
});
onClick("#conversations-dialog [data-window]", () => dialog.close());
$("#conversations-file").addEventListener("change", ({ target }) => {
  if (target.files.length) send(target.files[0]);
  target.value = "";
});
// Before the studio takes a dropped file for a document.
dialog.addEventListener("drop", (event) => {
  event.preventDefault();
  event.stopPropagation();
  const [file] = event.dataTransfer.files;
  if (file && !dialog.querySelector("[data-import-step=choose]").hidden) send(file);
});
$("#conversations-stop").addEventListener("click", () => work.abort());
dialog.addEventListener("close", () => {
  // An import that has begun goes on behind the closed dialog.
  if (!upload) work?.abort();
  else if (!form.hidden) discardUpload();
});

$("#conversations-search").addEventListener("input", search);
$("#conversations-search").addEventListener(
  "keydown",
  (event) => event.key === "Enter" && event.preventDefault(),
);
list.addEventListener(
  "scroll",
  () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && drawMore(),
);
list.addEventListener("change", ({ target }) => {
  picked[target.checked ? "add" : "delete"](target.value);
  count();
});
all.addEventListener("change", () => {
  for (const { id } of matching) picked[all.checked ? "add" : "delete"](id);
  for (const box of list.querySelectorAll("input")) box.checked = all.checked;
  count();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  importPicked();
});

setInterval(() => {
  const reading = $("#window[open] #past-reading[hx-get]");
  if (reading) htmx.trigger(reading, "refresh");
}, 1500);
$("#window").addEventListener("change", async ({ target }) => {
  if (target.id === "memory-list-file" && target.files.length)
    target.form.elements.text.value = await target.files[0].text();
});
on("form-sent", ({ form, answer }) => {
  if (form.closest(".moving-in")) emit("show-panel", "memory");
  if (form.id !== "pasted-memories") return;
  const lines = [interpolate(gettext("Memories to approve: %s."), [answer.proposed])];
  if (answer.known) lines.push(interpolate(gettext("Here already: %s."), [answer.known]));
  if (answer.secrets) lines.push(interpolate(gettext("Left out as secrets: %s."), [answer.secrets]));
  showNews(lines.join(" "));
});

onClick("[data-export-archive]", async () => {
  const withPrivate = $("#archive-private").checked;
  // The next file may be for someone else.
  $("#archive-private").checked = false;
  $("#archive-dialog").close();
  await saveAll();
  requireSaved();
  showNews(gettext("Preparing the file…"), { stays: true });
  // Fetched first, so that a refusal is shown here and is not saved as the file.
  const file = await request("GET", `/projects/${projectId}/archive?private=${withPrivate}`)
    .then((response) => response.blob())
    .finally(() => showNews(""));
  const href = URL.createObjectURL(file);
  const download = `${(await api("GET", `/projects/${projectId}`)).name}.cocreate.zip`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
