// What every page gains from a script. Each can be read without it.
"use strict";

// The view is kept after the # of the address, so that a link shares it and going back restores it.
const view = {
  read: () => new URLSearchParams(location.hash.slice(1)),
  change(changes) {
    const next = view.read();
    for (const [key, value] of Object.entries(changes)) next.set(key, value ?? "");
    for (const [key, value] of [...next]) if (!value) next.delete(key);
    // An empty # would scroll to the top.
    location.hash = next.toString().replaceAll("%2C", ",") || "default";
  },
  follow(show) {
    const update = () => show(view.read());
    addEventListener("hashchange", update);
    addEventListener("pageshow", update);
    update();
  },
};

function showDeadline(state) {
  if (Date.now() > Date.parse(state.dataset.deadline)) state.textContent = state.dataset.afterwards;
}

function showAddress() {
  if (!location.protocol.startsWith("http")) return;
  for (const place of document.querySelectorAll(".url")) place.textContent = new URL(".", location).href;
  for (const note of document.querySelectorAll(".url-note")) note.hidden = true;
}

function sortRows(body, rows, column, sign) {
  const sorted = [...rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[column]);
    if (!("key" in a.dataset)) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    // Keys put the best first. Cells with none go last either way.
    if (!a.dataset.key || !b.dataset.key) return !a.dataset.key - !b.dataset.key;
    return sign * (a.dataset.key - b.dataset.key);
  });
  body.append(...sorted);
}

function controlBoard(board) {
  const body = board.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...board.querySelectorAll("th[data-sort]")];
  const families = [...board.querySelectorAll("input[name=family]")];

  for (const heading of headings) {
    const button = document.createElement("button");
    button.type = "button";
    button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
    heading.append(button);
    heading.addEventListener("click", (event) => {
      if (event.target.closest("a")) return;
      const reverse = heading.getAttribute("aria-sort") === "ascending";
      view.change({ sort: heading.dataset.sort, order: reverse ? "reversed" : null });
    });
  }
  for (const family of families) {
    family.addEventListener("change", () => {
      // Rows are never left in the order of a column that is out of sight.
      const isOfFamily = board.querySelector("th.f[aria-sort]");
      view.change(isOfFamily ? { family: family.value, sort: null, order: null } : { family: family.value });
    });
  }

  view.follow((chosen) => {
    const named = families.find((family) => family.value === chosen.get("family"));
    const shown = named ?? families.find((family) => family.defaultChecked);
    if (shown) shown.checked = true;
    const sorted = headings.find((heading) => heading.dataset.sort === chosen.get("sort") && heading.offsetParent);
    const sign = sorted && chosen.get("order") === "reversed" ? -1 : 1;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    sorted?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    sortRows(body, rows, sorted?.cellIndex ?? 0, sign);
    // Another track or subsample opens with the same view.
    for (const link of document.querySelectorAll(".choice a")) link.hash = named || sorted ? location.hash : "";
  });
}

// Following the link itself would put #main in the place of the view.
document.querySelector(".skip")?.addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("main").focus();
});
document.querySelectorAll("[data-deadline]").forEach(showDeadline);
document.querySelectorAll(".board").forEach(controlBoard);
showAddress();
