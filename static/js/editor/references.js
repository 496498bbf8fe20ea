// The project's references, fetched when a citation first needs them.
const { project } = document.body.dataset;
// A page for a visitor brings those that its text cites.
const given = document.querySelector("#cited-references");
const byKey = (list) => new Map(list.map((each) => [each.key, each]));

let known = given && byKey(JSON.parse(given.textContent));
let loading = null;

async function load() {
  try {
    known = byKey(await (await fetch(`/projects/${project}/references.json`)).json());
    for (const citation of document.querySelectorAll("cited-works")) citation.draw?.();
  } catch {
    // The citations show their keys, and the next one to be drawn tries again.
    loading = null;
  }
}

/** By key, or null while they are not known. */
export function knownReferences() {
  if (project && !given) loading ??= load();
  return known;
}

export async function allReferences() {
  knownReferences();
  await loading;
  return [...(known?.values() ?? [])];
}

export function refreshReferences() {
  // One after another, or an older answer could come last.
  loading &&= loading.then(load);
}
