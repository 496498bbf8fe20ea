// Commented passages. They follow the text at once; the server's next answer confirms where they are.
import { Decoration, EditorView, StateEffect, StateField } from "../../vendor/editor.js";

export const setComments = StateEffect.define();

export const followComments = (comments, changes) =>
  comments.map((each) => ({ ...each, from: changes.mapPos(each.from, 1), to: changes.mapPos(each.to, -1) }));

const mark = ({ id, from, to }) =>
  Decoration.mark({ class: "commented", attributes: { "data-comment": id } }).range(from, to);

export const commentField = StateField.define({
  create: () => [],
  update(comments, { changes, docChanged, effects }) {
    const fresh = effects.find((effect) => effect.is(setComments));
    return fresh?.value ?? (docChanged ? followComments(comments, changes) : comments);
  },
  provide: (field) =>
    EditorView.decorations.from(field, (comments) =>
      Decoration.set(comments.filter(({ from, to }) => from < to).map(mark), true),
    ),
});

export const setNewCommentPassage = StateEffect.define();

/** The passage of a comment that is being written, or null. It stays when the cursor moves on. */
export const newCommentPassage = StateField.define({
  create: () => null,
  update(passage, { changes, effects }) {
    const fresh = effects.find((effect) => effect.is(setNewCommentPassage));
    const now = fresh ? fresh.value : passage && followComments([passage], changes)[0];
    return now && now.from < now.to ? now : null;
  },
  provide: (field) =>
    EditorView.decorations.from(field, (passage) =>
      Decoration.set(passage ? Decoration.mark({ class: "commented" }).range(passage.from, passage.to) : []),
    ),
});
