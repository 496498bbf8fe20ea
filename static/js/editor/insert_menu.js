// The menu that a slash opens on an empty line. Its entries are the page's buttons in #insertions.
import {
  autocompletion,
  completionKeymap,
  EditorState,
  EditorView,
  keymap,
  Prec,
  startCompletion,
} from "../../vendor/editor.js";
import { citationEntries, isCiting } from "./citation_menu.js";
import { inCode } from "./formatting.js";
import { anyTableAt } from "./table_cells.js";

// A Chinese input method gives 、 or ／ for that key, and a Japanese one ・.
const TYPED = /^[/、／・](\S.{0,30})?$/;

function optionFor(button) {
  return {
    label: button.textContent,
    detail: button.dataset.typed,
    button,
    apply(view, _, from, to) {
      view.dispatch({ changes: { from, to }, selection: { anchor: from }, userEvent: "input.complete" });
      button.click();
    },
  };
}

function entries({ state, pos, explicit }) {
  if (state.readOnly || isCiting({ state, pos })) return null;
  const line = state.doc.lineAt(pos);
  const typed = pos === line.to && line.text.match(TYPED);
  if (!typed && !explicit) return null;
  if (typed && (inCode(state) || anyTableAt(state, pos))) return null;
  const wanted = (typed?.[1] ?? "").toLowerCase();
  // A word of its name in either language begins so. Chinese has no spaces between words.
  const matches = ({ textContent, dataset }) =>
    ` ${textContent} ${dataset.words}`.toLowerCase().includes(/^\w/.test(wanted) ? ` ${wanted}` : wanted);
  return {
    from: typed ? line.from : pos,
    options: [...document.querySelectorAll("#insertions button")].filter(matches).map(optionFor),
    filter: false,
    // At once, or Enter after quick typing would find no menu.
    update: (_, __, ___, { state, pos }) => entries({ state, pos }),
  };
}

/** Tab reaches the list, as it must whatever scrolls. The list's keys work there too, and lead back to the text. */
const focusableList = EditorView.updateListener.of(({ view }) => {
  const list = document.getElementById(view.contentDOM.getAttribute("aria-controls"));
  if (!list) return;
  list.tabIndex = 0;
  list.onkeydown = (event) => {
    if (["Tab", "Shift"].includes(event.key)) return;
    view.focus();
    if (completionKeymap.find(({ key }) => key === event.key)?.run(view)) event.preventDefault();
  };
});

export const insertMenu = [
  focusableList,
  EditorState.phrases.of({ Completions: gettext("Insert") }),
  autocompletion({
    override: [entries, citationEntries],
    activateOnTypingDelay: 0,
    interactionDelay: 0,
    icons: false,
    addToOptions: [{ position: 20, render: ({ button }) => button?.querySelector(".icon").cloneNode(true) }],
    optionClass: ({ type }) => type ?? "",
    defaultKeymap: false,
  }),
  // Not those that open it: Ctrl+Space switches the input method.
  Prec.highest(keymap.of(completionKeymap.filter(({ run }) => run !== startCompletion))),
];
