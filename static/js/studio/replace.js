// Find and replace across the project. The preview follows the fields as they are typed in.
import { api } from "../api.js";
import { element } from "../editor/render.js";
import { showNews, showProblem } from "./notices.js";
import { currentEditor, saveAll } from "./page.js";
import { $, on, onClick, projectId, setText } from "./studio.js";

const form = $("#replace-form");
const { find, replacement, whole_word, match_case } = form.elements;
const MOST_LISTED = 5;
let timer = 0;
let pending = null;
// The id of the last replacement, while it can be undone.
let last = null;

const send = (more, signal) =>
  api(
    "POST",
    `/projects/${projectId}/replace`,
    {
      find: find.value,
      replace: replacement.value,
      whole_word: whole_word.checked,
      match_case: match_case.checked,
      ...more,
    },
    signal,
  );

function counted({ count, documents: { length } }) {
  const matches = interpolate(ngettext("%s match", "%s matches", count), [count.toLocaleString()]);
  const documents = interpolate(ngettext("%s document", "%s documents", length), [length]);
  return { matches, documents };
}

function someOf(lines, separator) {
  const more = interpolate(gettext("and %s more"), [lines.length - MOST_LISTED]);
  return [...lines.slice(0, MOST_LISTED), ...(lines.length > MOST_LISTED ? [more] : [])].join(separator);
}

/** What holds the old word and is not changed. */
function leftovers({ other_forms, still_in }) {
  const forms = Object.entries(other_forms).map(([word, count]) => `${word} (${count})`);
  const rows = [
    [gettext("Other forms"), forms, " · "],
    [gettext("Document names"), still_in.document_names, " · "],
    [gettext("Briefs"), still_in.briefs, " · "],
    [gettext("Memories"), still_in.memories, "\n"],
    [gettext("Story notes"), still_in.story_notes, "\n"],
  ].filter(([, lines]) => lines.length);
  if (!rows.length) return [];
  const list = element("dl", "");
  for (const [label, lines, separator] of rows)
    list.append(element("dt", "", label), element("dd", "", someOf(lines, separator)));
  const notice = element("div", "notice");
  notice.append(element("b", "", gettext("These keep the old word")), list);
  return [notice];
}

function documentPreview({ id, name, count, matches }) {
  const section = element("section", "");
  const heading = element("h3", "row");
  heading.append(element("span", "grow", name), element("small", "", count.toLocaleString()));
  section.append(heading);
  for (const { start, end, before, old, after } of matches) {
    const line = element("button", "");
    Object.assign(line.dataset, { passage: id, start, end });
    line.append(before, element("del", "", old), element("ins", "", replacement.value), after);
    section.append(line);
  }
  if (matches.length && count > matches.length)
    section.append(element("small", "", interpolate(gettext("and %s more"), [count - matches.length])));
  return section;
}

function show(state, parts = [], { canReplace = false } = {}) {
  setText("#replace-state", state);
  $("#replace-results").replaceChildren(...parts);
  $("#replace-all").disabled = !canReplace;
  $("#undo-replace").hidden = !last;
}

function stopPreview() {
  clearTimeout(timer);
  pending?.abort();
  // What is replaced must be what was shown.
  $("#replace-all").disabled = true;
}

async function preview() {
  stopPreview();
  if (!find.value) return show("");
  pending = new AbortController();
  const { signal } = pending;
  try {
    await saveAll();
    const outcome = await send({ preview: true }, signal);
    const state = interpolate(gettext("%(matches)s in %(documents)s"), counted(outcome), true);
    const parts = [...leftovers(outcome), ...outcome.documents.map(documentPreview)];
    showProblem("");
    show(outcome.count ? state : gettext("No matches"), parts, { canReplace: outcome.count > 0 });
  } catch (error) {
    if (!signal.aborted) showProblem(error.message);
  }
}
form.addEventListener("input", () => {
  stopPreview();
  timer = setTimeout(preview, 200);
});

onClick("[data-dialog='#replace-dialog']", () => {
  const state = $("#manuscript").hidden && currentEditor()?.view.state;
  const selected = state ? state.sliceDoc(state.selection.main.from, state.selection.main.to) : "";
  find.value = $("#search").value.trim() || (/^.{1,100}$/.test(selected) ? selected : find.value);
  find.select();
  return preview();
});
onClick("#replace-results [data-passage]", () => $("#replace-dialog").close());

async function whileBusy(state, work) {
  stopPreview();
  form.ariaBusy = "true";
  setText("#replace-state", state);
  try {
    await saveAll();
    await work();
  } catch (error) {
    await preview();
    showProblem(error.message);
  }
  form.ariaBusy = null;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  whileBusy(gettext("Replacing…"), async () => {
    const outcome = await send();
    last = outcome.id ?? last;
    show(
      interpolate(gettext("Replaced %(matches)s in %(documents)s."), counted(outcome), true),
      leftovers(outcome),
    );
    (last ? $("#undo-replace") : find).focus();
  });
});

function tellUndone({ edited_since }) {
  const names = someOf(
    edited_since.map(({ name }) => name),
    " · ",
  );
  showNews(
    names
      ? interpolate(gettext("Undone, except where a match was edited since: %s"), [names])
      : gettext("Undone."),
  );
}
onClick("#undo-replace", () => {
  if (form.ariaBusy) return;
  return whileBusy(gettext("Undoing…"), async () => {
    tellUndone(await api("POST", `/replacements/${last}/undo`));
    last = null;
    find.focus();
    await preview();
  });
});
// The Undo on the agent's card.
on(
  "form-sent",
  ({ form, answer }) => form.dataset.api?.startsWith("POST /replacements/") && tellUndone(answer),
);
