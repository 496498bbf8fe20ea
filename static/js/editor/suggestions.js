// Suggestions as tracked changes. They follow the text at once; the server's next answer confirms where they are.
import { Decoration, EditorView, StateEffect, StateField, WidgetType } from "../../vendor/editor.js";
import { element } from "./render.js";
import { tracked } from "./tracking.js";

export const setSuggestions = StateEffect.define();

/** The agent's is dropped once its passage no longer reads as it did. A person's keeps to what is left of it. */
export function followSuggestions(suggestions, changes, doc) {
  return suggestions.flatMap((each) => {
    if (each.isTracked)
      return { ...each, from: changes.mapPos(each.from, -1), to: changes.mapPos(each.to, 1) };
    const from = changes.mapPos(each.from, 1);
    const to = Math.max(from, changes.mapPos(each.to, -1));
    const old = doc.sliceString(from, to);
    if (old === each.old) return { ...each, from, to };
    if (!each.by_person || old === each.new) return [];
    const segments = Object.entries({ removed: old, added: each.new }).map(([kind, text]) => ({
      kind,
      text,
    }));
    return { ...each, from, to, old, segments: segments.filter(({ text }) => text) };
  });
}

/** Who made it and why, as far as that is known. */
export function describe({ by_person, author, reason }) {
  if (!by_person) return reason;
  const byline = interpolate(gettext("Suggested by %s"), [author ?? gettext("a former member")]);
  return reason ? `${byline} · ${reason}` : byline;
}

class ChangedText extends WidgetType {
  constructor(tag, text, className, title) {
    super();
    Object.assign(this, { tag, text, className, title });
  }
  eq(other) {
    return ["tag", "text", "className", "title"].every((name) => other[name] === this[name]);
  }
  toDOM() {
    return Object.assign(element(this.tag, this.className, this.text), { title: this.title });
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
    EditorView.decorations.compute([field, "selection"], markChanges),
  ],
});

export const suggestionsIn = (state) => state.field(suggestionField, false) ?? [];

/** The one at the cursor, else the next, else the first. */
export function currentSuggestion(state) {
  const { head } = state.selection.main;
  const all = suggestionsIn(state);
  return all.findLast(({ from }) => from === head) ?? all.find(({ to }) => to >= head) ?? all[0];
}

/** The parts of a group are settled together, and so count as one suggestion. */
export const wholeOf = ({ id, group, author }) => (group ? `${group} ${author}` : id);

/** Gives a function that tells whether a suggestion is the current one, or a part of it. */
function currentIn(state) {
  const current = currentSuggestion(state);
  return (suggestion) => wholeOf(suggestion) === wholeOf(current);
}

/** One that `isTracked` is set into this editor's text, and drawn as part of that. */
function changesOf(suggestion) {
  let to = suggestion.from;
  return (suggestion.isTracked ? [] : suggestion.segments).flatMap(({ kind, text }) => {
    const from = to;
    if (kind !== "added") to += text.length;
    return kind === "same" ? [] : { kind, text, from, to, suggestion };
  });
}

/** Where the suggestions remove or add something. */
export const suggestedChanges = (state) => [
  ...suggestionsIn(state).flatMap(changesOf),
  ...(state.field(tracked, false)?.spans ?? []),
];

function markPassages(state) {
  const isCurrent = currentIn(state);
  const marks = suggestionsIn(state).flatMap((suggestion) => {
    const { from, to, isTracked } = suggestion;
    if (from === to || isTracked) return [];
    const className = isCurrent(suggestion) ? "suggested current" : "suggested";
    return Decoration.mark({
      class: className,
      attributes: { title: describe(suggestion) },
      inclusive: true,
    }).range(from, to);
  });
  return Decoration.set(marks, true);
}

function markChanges(state) {
  const found = [];
  const isCurrent = currentIn(state);
  for (const { kind, text, from, to, suggestion } of suggestionsIn(state).flatMap(changesOf)) {
    const tint = suggestion.by_person ? "by-person" : "";
    // With no passage to outline, the addition itself shows which one is current.
    const className = isCurrent(suggestion) && !suggestion.old ? `${tint} suggested current` : tint;
    const show = (tag, shown) => {
      const widget = new ChangedText(tag, shown, className, describe(suggestion));
      // Either way within the passage's outline.
      const side = suggestion.old && from === suggestion.to ? -1 : 1;
      found.push(Decoration.widget({ widget, side }).range(from));
    };
    // A line break has no width to colour.
    const breaks = text.trim() ? "" : text.replace(/[^\n]/g, "").replaceAll("\n", "¶");
    if (kind === "added") show("ins", breaks || text);
    else if (breaks) show("del", breaks);
    else found.push(Decoration.mark({ tagName: "del", class: tint }).range(from, to));
  }
  return Decoration.set(found, true);
}
