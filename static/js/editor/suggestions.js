// Suggestions as tracked changes. They follow the text at once; the server's next answer confirms where they are.
import { Decoration, EditorView, StateEffect, StateField, WidgetType } from "../../vendor/editor.js";
import { element } from "./render.js";

export const setSuggestions = StateEffect.define();

/** Drops those whose passage no longer reads as it did. */
export function followSuggestions(suggestions, changes, doc) {
  return suggestions
    .map((each) => ({ ...each, from: changes.mapPos(each.from, 1), to: changes.mapPos(each.to, -1) }))
    .filter(({ from, to, old }) => doc.sliceString(from, to) === old);
}

class ChangedText extends WidgetType {
  constructor(tag, text) {
    super();
    Object.assign(this, { tag, text });
  }
  eq(other) {
    return other.tag === this.tag && other.text === this.text;
  }
  toDOM() {
    return element(this.tag, "", this.text);
  }
  ignoreEvent() {
    return false;
  }
}

export const suggestionField = StateField.define({
  create: () => [],
  update(suggestions, { changes, docChanged, effects, newDoc }) {
    const fresh = effects.find((effect) => effect.is(setSuggestions));
    return fresh?.value ?? (docChanged ? followSuggestions(suggestions, changes, newDoc) : suggestions);
  },
  provide: (field) => [
    // Outermost, or a link or emphasis in the passage would cut its outline into pieces.
    EditorView.outerDecorations.compute([field, "selection"], markPassages),
    EditorView.decorations.compute([field], markChanges),
  ],
});

export const suggestionsIn = (state) => state.field(suggestionField, false) ?? [];

/** The one at the cursor, else the next, else the first. */
export function currentSuggestion(state) {
  const { head } = state.selection.main;
  const all = suggestionsIn(state);
  return all.findLast(({ from }) => from === head) ?? all.find(({ to }) => to >= head) ?? all[0];
}

function changesOf({ from, segments }) {
  let to = from;
  return segments.flatMap(({ kind, text }) => {
    const from = to;
    if (kind !== "added") to += text.length;
    return kind === "same" ? [] : { kind, text, from, to };
  });
}

/** Where the suggestions remove or add something. */
export const suggestedChanges = (state) => suggestionsIn(state).flatMap(changesOf);

function markPassages(state) {
  const current = currentSuggestion(state);
  const marks = suggestionsIn(state).map((suggestion) => {
    const { from, to, reason } = suggestion;
    const className = suggestion === current ? "suggested current" : "suggested";
    return Decoration.mark({ class: className, attributes: { title: reason }, inclusive: true }).range(
      from,
      to,
    );
  });
  return Decoration.set(marks, true);
}

function markChanges(state) {
  const found = [];
  for (const { kind, text, from, to } of suggestedChanges(state)) {
    const show = (tag, shown) =>
      found.push(Decoration.widget({ widget: new ChangedText(tag, shown), side: 1 }).range(from));
    // A line break has no width to colour.
    const breaks = text.trim() ? "" : text.replace(/[^\n]/g, "").replaceAll("\n", "¶");
    if (kind === "added") show("ins", breaks || text);
    else if (breaks) show("del", breaks);
    else found.push(Decoration.mark({ tagName: "del" }).range(from, to));
  }
  return Decoration.set(found, true);
}
