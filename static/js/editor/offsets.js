// The server counts code points and the browser UTF-16 units; and how one text became another.
import { ChangeSet, presentableDiff } from "../../vendor/editor.js";

const ASTRAL = /[\u{10000}-\u{10FFFF}]/gu;

export const toCodePoints = (text, units) => units - (text.slice(0, units).match(ASTRAL)?.length ?? 0);

export function toUnits(text, codePoints) {
  let units = codePoints;
  for (const { index } of text.matchAll(ASTRAL)) {
    if (index >= units) break;
    units++;
  }
  return units;
}

/** The diff widens a change to whole words, which would make part of one's own typing someone else's. */
function narrowed(from, old, insert) {
  const shorter = Math.min(old.length, insert.length);
  let start = 0;
  while (start < shorter && old[start] === insert[start]) start++;
  const rest = shorter - start;
  const onlyAddsOrRemoves = old.slice(old.length - rest) === insert.slice(insert.length - rest);
  const splitsCharacter = /[\ud800-\udbff]/.test(old[start - 1] ?? "");
  if (!onlyAddsOrRemoves || splitsCharacter) return { from, to: from + old.length, insert };
  return {
    from: from + start,
    to: from + old.length - rest,
    insert: insert.slice(start, insert.length - rest),
  };
}

export function changesBetween(before, after) {
  const found = before === after ? [] : presentableDiff(before, after, { timeout: 200 });
  const changes = found.map(({ fromA, toA, fromB, toB }) =>
    narrowed(fromA, before.slice(fromA, toA), after.slice(fromB, toB)),
  );
  return ChangeSet.of(changes, before.length);
}
