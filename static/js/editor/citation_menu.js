// The menu of references that opens at [@, and at each further @ of a citation.
import { inCode } from "./formatting.js";
import { allReferences, knownReferences } from "./references.js";

// A Chinese input method gives 【 for that key.
const TYPED = /([[【])([^[\]【】\\]{0,200})(?<![a-zA-Z0-9])[@＠]([^\s[\]【】@;；,，]{0,100})$/;
const MOST_SHOWN = 50;

function optionFor({ key, summary }, opening) {
  return {
    label: summary,
    detail: key,
    type: "reference",
    apply(view, _, from, to) {
      const after = view.state.sliceDoc(to, view.state.doc.lineAt(to).to);
      // The rest of a key that is being changed goes, and so does a bracket that the input method closed.
      const rest = after.match(/^】|^[\w:.-]*(?=[^[\]]*\])/)?.[0];
      const insert = rest === undefined || rest === "】" ? `@${key}]` : `@${key}`;
      const isLast = !insert.endsWith("]") && after[rest.length] === "]";
      const changes = view.state.changes([
        { from: opening, to: opening + 1, insert: "[" },
        { from: from - 1, to: to + (rest?.length ?? 0), insert },
      ]);
      view.dispatch({
        changes,
        selection: { anchor: from - 1 + insert.length + isLast },
        userEvent: "input.complete",
      });
    },
  };
}

const TO_ADD = {
  label: gettext("Add or import references…"),
  apply: () => document.querySelector("#open-references").click(),
};

function menu({ state, pos }, references) {
  const found = typedAt(state, pos);
  if (!found) return null;
  const wanted = found[3].toLowerCase();
  const rank = ({ key }) => Number(key !== found[3]) + Number(!key.toLowerCase().startsWith(wanted));
  const matching = references
    .filter(({ key, summary }) => `${key} ${summary}`.toLowerCase().includes(wanted))
    .sort((one, other) => rank(one) - rank(other));
  const options = matching.slice(0, MOST_SHOWN).map((each) => optionFor(each, pos - found[0].length));
  return {
    from: pos - found[3].length,
    options: options.length ? options : [TO_ADD],
    filter: false,
    // At once, or Enter after quick typing would find no menu.
    update: (_, __, ___, context) => menu(context, references),
  };
}

function typedAt(state, pos) {
  const before = state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 300), pos);
  return /[@＠]/.test(before) && !state.readOnly && !inCode(state) ? before.match(TYPED) : null;
}

export function citationEntries(context) {
  if (!typedAt(context.state, context.pos)) return null;
  const known = knownReferences();
  return known ? menu(context, [...known.values()]) : allReferences().then((all) => menu(context, all));
}

export const isCiting = ({ state, pos }) => Boolean(typedAt(state, pos));
