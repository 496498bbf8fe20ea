// Other people's cursors. They are drawn over the text, since a widget in it would disturb an input method.
import {
  createAbsolutePositionFromRelativePosition,
  createRelativePositionFromTypeIndex,
  decodeRelativePosition,
  EditorSelection,
  encodeRelativePosition,
  fromBase64,
  layer,
  RectangleMarker,
  StateEffect,
  StateField,
  toBase64,
  ySyncFacet,
} from "../../vendor/editor.js";
import { element } from "./render.js";

/** Each is {name, colour, anchor, head}, with positions as `sharedSelection` gives them. */
export const setCursors = StateEffect.define();

const cursorField = StateField.define({
  create: () => [],
  update: (cursors, { effects }) => effects.find((effect) => effect.is(setCursors))?.value ?? cursors,
});

/** The selection in a form that holds in every editor of the document, whatever is typed meanwhile. */
export function sharedSelection(state) {
  const text = state.facet(ySyncFacet)?.ytext;
  const encode = (at) => toBase64(encodeRelativePosition(createRelativePositionFromTypeIndex(text, at)));
  const { anchor, head } = state.selection.main;
  return text ? { anchor: encode(anchor), head: encode(head) } : {};
}

/** Null for a place that this editor does not have, or not yet. */
export function positionOf(state, encoded) {
  const text = state.facet(ySyncFacet)?.ytext;
  try {
    const found = createAbsolutePositionFromRelativePosition(
      decodeRelativePosition(fromBase64(encoded)),
      text.doc,
    );
    return found.type === text ? Math.min(found.index, state.doc.length) : null;
  } catch {
    return null;
  }
}

class NamedCaret {
  constructor(caret, name) {
    Object.assign(this, { caret, name });
  }
  eq(other) {
    return this.name === other.name && this.caret.eq(other.caret);
  }
  draw() {
    const drawn = this.caret.draw();
    drawn.append(element("span", "", this.name));
    return drawn;
  }
}

/** Not in the part of a wide table that is scrolled away. */
const isOnPage = ({ contentDOM: { offsetLeft, offsetWidth } }, { left }) =>
  left >= offsetLeft - 1 && left <= offsetLeft + offsetWidth + 8;

function markersOf(view, placeOf, { name, colour, ...encoded }) {
  const [anchor, head] = [encoded.anchor, encoded.head].map((each) => placeOf(view.state, each));
  if (anchor === null || head === null) return [];
  const draw = (className, range) => RectangleMarker.forRange(view, `${className} ${colour}`, range);
  const carets = draw("other-caret", EditorSelection.cursor(head))
    .filter((each) => isOnPage(view, each))
    .map((each) => new NamedCaret(each, name));
  return anchor === head
    ? carets
    : [...draw("other-selection", EditorSelection.range(anchor, head)), ...carets];
}

/** `placeOf` takes a state and a position as `sharedSelection` gives it. */
export const cursorsAt = (placeOf) => [
  cursorField,
  layer({
    above: true,
    class: "other-cursors",
    mount(_layer, view) {
      const drawAgain = () => view.dispatch({ effects: setCursors.of([...view.state.field(cursorField)]) });
      // A table or a formula that scrolls by itself.
      view.contentDOM.addEventListener("scroll", drawAgain, true);
    },
    markers: (view) => view.state.field(cursorField).flatMap((cursor) => markersOf(view, placeOf, cursor)),
    update: ({ docChanged, viewportChanged, selectionSet, startState, state }) =>
      startState.field(cursorField) !== state.field(cursorField) ||
      (state.field(cursorField).length > 0 && (docChanged || viewportChanged || selectionSet)),
  }),
];
