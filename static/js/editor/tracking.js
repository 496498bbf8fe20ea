// Tracked changes, for an editor that holds the document's text with the writer's additions set into it.
// Typing is ordinary typing. Deleting the document's own text strikes it out instead.
import {
  ChangeSet,
  Decoration,
  EditorState,
  EditorView,
  invertedEffects,
  Prec,
  StateEffect,
  StateField,
  Transaction,
} from "../../vendor/editor.js";

const inward = (ranges, changes) =>
  ranges
    .map((each) => ({ ...each, from: changes.mapPos(each.from, 1), to: changes.mapPos(each.to, -1) }))
    .filter(({ from, to }) => from < to);

/** Ranges that touch become one, which has the first id and group among them. */
function joined(ranges) {
  const found = [];
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = found.at(-1);
    if (!last || last.to < range.from) found.push({ ...range });
    else {
      last.to = Math.max(last.to, range.to);
      last.id ??= range.id;
      last.group ??= range.group;
    }
  }
  return found;
}

/** `holes` are in order. Of a range that is cut in two, only the first part keeps the id. */
function without(ranges, holes) {
  return ranges.flatMap(({ from, to, id, group }) => {
    const parts = [];
    for (const hole of holes.filter((each) => each.from < to && each.to > from)) {
      parts.push({ from, to: hole.from });
      from = hole.to;
    }
    const kept = [...parts, { from, to }].filter((part) => part.from < part.to);
    return kept.map((part, index) => (index ? { ...part, group } : { ...part, id, group }));
  });
}

/** `crypto.randomUUID` is missing on a page that is served over plain http. */
export const newId = () =>
  "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () =>
    (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16),
  );

/** One command may change several places, such as both ends of a bold word. Accepting only one would break it. */
function grouped(spans, changed) {
  const parts = spans.filter((span) => changed.some(({ from, to }) => from < span.to && to > span.from));
  if (parts.length < 2) return spans;
  const earlier = parts.flatMap(({ group }) => group ?? []);
  const group = earlier[0] ?? newId();
  return spans.map((span) =>
    parts.includes(span) || earlier.includes(span.group) ? { ...span, group } : span,
  );
}

const strike = StateEffect.define({ map: inward });
const unstrike = StateEffect.define({ map: inward });
const setTracked = StateEffect.define();
const rangesOf = (transaction, type) =>
  joined(transaction.effects.flatMap((effect) => (effect.is(type) ? effect.value : [])));
const isRemote = (transaction) => transaction.annotation(Transaction.remote);
const notTyped = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];

/** Each of `spans` is one suggestion. What is in a span and not `added` is struck out. */
export const tracked = StateField.define({
  create: () => ({ spans: [], added: [] }),
  update(before, transaction) {
    const { changes, docChanged, effects } = transaction;
    const fresh = effects.find((effect) => effect.is(setTracked));
    if (fresh) return fresh.value;
    const [struck, restored] = [strike, unstrike].map((type) => rangesOf(transaction, type));
    if (!docChanged && !struck.length && !restored.length) return before;
    const [spans, added] = [inward(before.spans, changes), inward(before.added, changes)];
    if (isRemote(transaction)) return { spans, added };
    const typed = [];
    changes.iterChangedRanges((_fromA, _toA, from, to) => from < to && typed.push({ from, to }));
    const nowAdded = joined([...added, ...typed]);
    const now = joined([...without([...spans, ...struck], without(restored, nowAdded)), ...typed]);
    const together = transaction.isUserEvent("input.replace.all") ? now : grouped(now, [...typed, ...struck]);
    return { spans: together.map((span) => ({ ...span, id: span.id ?? newId() })), added: nowAdded };
  },
  provide: (field) =>
    EditorView.decorations.from(field, ({ spans, added }) => {
      const marked = (ranges, tagName) =>
        ranges.map(({ from, to }) => Decoration.mark({ tagName, class: "by-person" }).range(from, to));
      return Decoration.set([...marked(added, "ins"), ...marked(without(spans, added), "del")], true);
    }),
});

const textOf = (state, ranges) => ranges.map(({ from, to }) => state.sliceDoc(from, to)).join("");

/** Maps a position in this editor to the document. Its `invertedDesc` maps the other way. */
export const toDocument = (state) => state.changes(state.field(tracked).added);

/** The suggestions by their ids, each with its place in the document. */
export function trackedSuggestions(state) {
  const { spans, added } = state.field(tracked);
  const mapping = toDocument(state);
  return new Map(
    spans.map((span) => {
      const struck = without([span], added);
      const texts = { old: textOf(state, struck), new: textOf(state, without([span], struck)) };
      return [span.id, { id: span.id, group: span.group ?? null, from: mapping.mapPos(span.from), ...texts }];
    }),
  );
}

const keepDeleted = EditorState.transactionFilter.of((transaction) => {
  if (!transaction.docChanged || isRemote(transaction)) return transaction;
  const { startState: state, newDoc, newSelection, scrollIntoView } = transaction;
  const { spans, added } = state.field(tracked);
  const [edits, kept, putBack] = [[], [], []];
  transaction.changes.iterChanges((from, to, newFrom, _newTo, insert) => {
    const documents = without([{ from, to }], added);
    edits.push(...without([{ from, to }], documents), { from: to, insert });
    kept.push(...documents);
    putBack.push({ from: newFrom, insert: textOf(state, documents) });
  });
  // An input method goes on only if its own transaction is applied as it is.
  if (!kept.length) return transaction;
  const [changes, shift] = [state.changes(edits), ChangeSet.of(putBack, newDoc.length)];
  return {
    changes,
    selection: newSelection.map(shift, transaction.isUserEvent("delete.backward") ? -1 : 1),
    effects: [
      ...StateEffect.mapEffects(transaction.effects, shift),
      strike.of(inward(without(kept, spans), changes)),
    ],
    userEvent: transaction.annotation(Transaction.userEvent),
    scrollIntoView,
  };
});

const undoStriking = invertedEffects.of((transaction) =>
  [
    [strike, unstrike],
    [unstrike, strike],
  ].flatMap(([done, inverse]) => {
    let ranges = inward(rangesOf(transaction, done), transaction.changes.invertedDesc);
    // Of a suggestion that is settled, nothing was struck out any more.
    if (done === unstrike)
      ranges = without(ranges, without(ranges, transaction.startState.field(tracked).spans));
    return ranges.length ? inverse.of(ranges) : [];
  }),
);

const settle = StateEffect.define();
/** In a step of the history: how many suggestions had been settled when it was taken. */
const settledBefore = StateEffect.define();

/** Where the suggestions were that have been accepted, rejected or withdrawn, in that order. */
const settled = StateField.define({
  create: () => [],
  update: (places, { changes, effects }) =>
    [...places, ...effects.flatMap((effect) => (effect.is(settle) ? effect.value : []))].map(
      ({ from, to }) => ({
        from: changes.mapPos(from, -1),
        to: changes.mapPos(to, 1),
      }),
    ),
});

// Only a step that removes something can bring it back. One with an effect stays in the history when it has nothing to do.
const dateRemovals = invertedEffects.of((transaction) => {
  let removes = rangesOf(transaction, unstrike).length > 0;
  transaction.changes.iterChangedRanges((from, to) => {
    removes ||= from < to;
  });
  return removes ? [settledBefore.of(transaction.startState.field(settled).length)] : [];
});

/** Whether it is an undo or a redo that would bring back some of a suggestion that has been settled since. */
function revives(transaction) {
  const counts = transaction.effects.flatMap((effect) => (effect.is(settledBefore) ? effect.value : []));
  if (!counts.length) return false;
  const { changes, startState } = transaction;
  const since = startState.field(settled).slice(Math.min(...counts));
  const brought = inward(rangesOf(transaction, strike), changes.invertedDesc);
  changes.iterChangedRanges((from, to, fromB, toB) => fromB < toB && brought.push({ from, to }));
  return brought.some(({ from, to }) => since.some((place) => place.from <= to && place.to >= from));
}

/** For the editor's option of this name. No filter sees the history's steps, so such a one is taken and reversed. */
export function dispatchTransactions(transactions, view) {
  const last = transactions.at(-1);
  if (!last || !revives(last)) return view.update(transactions);
  const { startState: before, state, changes } = last;
  const back = state.update({
    changes: changes.invert(before.doc),
    selection: before.selection,
    effects: setTracked.of(before.field(tracked)),
    annotations: notTyped,
    filter: false,
  });
  view.update([...transactions, back]);
}

// The browser would take the selected text out of the page, and putting it back would end a composition.
const keepSelected = EditorView.domEventHandlers({
  compositionstart(_event, view) {
    if (!view.state.selection.main.empty)
      view.dispatch(view.state.replaceSelection(""), { userEvent: "delete.selection" });
    // Until they are committed, letters that follow struck text are in its element.
    view.dom.toggleAttribute(
      "data-after-struck",
      Boolean(getSelection().anchorNode?.parentElement?.closest("del")),
    );
  },
  compositionend(_event, view) {
    view.dom.removeAttribute("data-after-struck");
  },
  beforeinput({ inputType, data, cancelable }, view) {
    if (inputType !== "insertText" || !data || !cancelable || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

// The highest filter runs last, and so sees what the others have made of a change.
export const tracking = [
  tracked,
  settled,
  Prec.highest(keepDeleted),
  undoStriking,
  dateRemovals,
  keepSelected,
];

/** The transaction that takes in `changes` of the document. The writer's additions all stay. */
export function documentChanged(state, changes) {
  const { spans, added } = state.field(tracked);
  const mapping = toDocument(state).invertedDesc;
  const edits = [];
  changes.iterChanges((start, end, _from, _to, insert) => {
    const [before, after] = [mapping.mapPos(start, -1), mapping.mapPos(start, 1)];
    // As on the server, text that is typed at the end of a struck passage goes after what replaces it.
    const isPast = start < end || spans.some(({ from, to }) => from < before && to === after);
    edits.push({ from: isPast ? after : before, insert });
    edits.push(...without([{ from: after, to: mapping.mapPos(end, -1) }], added));
  });
  return { changes: edits, annotations: notTyped, filter: false };
}

/** The transaction that sets a suggestion into the text, or null if it overlaps one that is there. */
export function track(state, { id, group, from: start, old, new: insert }) {
  const { spans, added } = state.field(tracked);
  const mapping = toDocument(state).invertedDesc;
  const from = mapping.mapPos(start, 1);
  const end = old ? mapping.mapPos(start + old.length, -1) : from;
  if (spans.some((span) => span.from < end && span.to > from)) return null;
  const changes = state.changes({ from: end, insert });
  const to = end + insert.length;
  const now = {
    spans: [...inward(spans, changes), { id, group, from, to }].sort((a, b) => a.from - b.from),
    added: joined([...inward(added, changes), ...(insert ? [{ from: end, to }] : [])]),
  };
  return { changes, effects: setTracked.of(now), annotations: notTyped };
}

/** The transaction that takes a suggestion out. The last `keep` characters of its new text become a new one. */
export function untrack(state, id, { keep = 0, keptAs } = {}) {
  const { spans, added } = state.field(tracked);
  const span = spans.find((each) => each.id === id);
  const own = without([span], without([span], added));
  const kept = [];
  for (const { from, to } of own.toReversed()) {
    const length = Math.min(keep, to - from);
    if (length) kept.unshift({ from: to - length, to });
    keep -= length;
  }
  const changes = state.changes(without(own, kept));
  const rest = kept.length ? [{ id: keptAs, from: kept[0].from, to: kept.at(-1).to }] : [];
  const now = {
    spans: inward(
      spans.flatMap((each) => (each === span ? rest : each)),
      changes,
    ),
    added: inward(added, changes),
  };
  return { changes, effects: [setTracked.of(now), settle.of(span)], annotations: notTyped };
}

/** The transaction that makes a suggestion a new one, with the same texts. */
export function retrack(state, id, newId) {
  const { spans, added } = state.field(tracked);
  const renamed = spans.map((span) => (span.id === id ? { ...span, id: newId } : span));
  return { effects: setTracked.of({ spans: renamed, added }), annotations: notTyped };
}
