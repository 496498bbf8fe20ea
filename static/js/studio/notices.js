// News that passes, and a problem that stays until it is dismissed.
const home = document.querySelector("#notices");
const news = document.querySelector("#news");
const problem = document.querySelector("#problem");
const report = document.querySelector("#report");
let newsTimer = 0;

/** An open dialog covers the page, so a notice goes into it. */
function bringForward(notice) {
  const place = document.querySelector("dialog[open]") ?? home;
  if (notice.parentElement !== place) place.prepend(notice);
}

export function showNews(message, { stays = false } = {}) {
  clearTimeout(newsTimer);
  bringForward(news);
  news.textContent = message;
  if (message && !stays) newsTimer = setTimeout(() => showNews(""), 4000);
}

export function showProblem(message) {
  bringForward(problem);
  problem.querySelector("span").textContent = message;
  problem.hidden = !message;
}

/** What came of something that succeeded. It stays, since it may take a while to read. */
export function showReport(lines) {
  bringForward(report);
  report.querySelector("span").textContent = lines.join("\n");
  report.hidden = !lines.length;
}
report.querySelector("button").addEventListener("click", () => showReport([]));

/** Unless another has taken its place. */
export function dismissProblem(message) {
  if (problem.querySelector("span").textContent === message) showProblem("");
}
problem.querySelector("button").addEventListener("click", () => showProblem(""));

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => {
    bringForward(news);
    if (dialog.contains(problem)) showProblem("");
    if (dialog.contains(report)) showReport([]);
  });
}
