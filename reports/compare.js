// Any two entries compared, and a choice of which are drawn. `comparison` is from the track's data.js, and `view`
// from site.js. Every number is a text that was made with the pages: nothing is computed here.
"use strict";

const pickers = ["first", "second"].map((side) => document.getElementById(side));
const chooser = document.getElementById("drawn");
const boxes = [...(chooser?.querySelectorAll("input") ?? [])];
const leaders = boxes.filter((box) => box.defaultChecked).map((box) => box.value);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function nameOf(number) {
  const link = element("a", "", element("bdi", "", comparison.labels[number]));
  link.href = `entries/${number}/index.html`;
  return link;
}

function verdictOn(board, pair) {
  const places = pair.map((number) => board.entries.indexOf(Number(number)));
  const title = element("span", "faint", `${board.title}, by ${board.ranking}: `);
  if (places.includes(-1)) return element("p", "", title, nameOf(pair[places.indexOf(-1)]), " is not on this board.");
  const [higher, lower] = places[0] < places[1] ? pair : [...pair].reverse();
  const [gap, margin, verdict] = board.pairs[Math.max(...places)][Math.min(...places)];
  const size = `${gap.replace(/^[+-]/, "")} ± ${margin}`;
  if (!verdict) return element("p", "", title, element("b", "", "a tie."), ` On the same objects they differ by ${size}.`);
  const better = nameOf(verdict > 0 ? higher : lower);
  return element("p", "", title, element("b", "", better, " is better"), `, by ${size} on the same objects.`);
}

function scoresOn(board, pair) {
  const columns = pair.map((number) => board.scores[board.entries.indexOf(Number(number))]);
  const headings = pair.map((number) => element("th", "", `#${number}`));
  const rows = board.metrics.map((metric, index) => {
    const cells = columns.map((scores) => scores?.[index] ?? ["–", ""]);
    const shown = cells.map(([text, margin]) => element("td", "", text, element("small", "", margin)));
    return element("tr", "", element("th", "text pinned whole", metric), ...shown);
  });
  const head = element("thead", "", element("tr", "", element("th", "text pinned", board.title), ...headings));
  return element("div", "scroll", element("table", "full compact", head, element("tbody", "", ...rows)));
}

function showPair(pair) {
  pickers.forEach((picker, side) => (picker.value = pair[side]));
  const verdicts = pair[0] === pair[1] ? ["Choose two different entries."] : comparison.boards.map((board) => verdictOn(board, pair));
  document.getElementById("verdicts").replaceChildren(...verdicts);
  document.getElementById("side-by-side").replaceChildren(...comparison.boards.map((board) => scoresOn(board, pair)));
}

// Each row of a legend has a colour and a line, which the entry in that place takes.
function drawIn(figure, drawn) {
  const slots = [...figure.querySelectorAll("[data-slot]")];
  slots.forEach((slot, place) => {
    slot.setAttribute("display", place < drawn.length ? "inline" : "none");
    slot.querySelector("text").textContent = comparison.legends[drawn[place]] ?? "";
  });
  for (const series of figure.querySelectorAll("[data-entry]")) {
    const slot = slots[drawn.indexOf(series.dataset.entry)];
    series.setAttribute("display", slot ? "inline" : "none");
    for (const name of slot ? ["color", "stroke-dasharray"] : []) series.setAttribute(name, slot.getAttribute(name));
  }
}

// The SVG to download is the figure as it is drawn. A PDF is made with the site, and so is always of the leaders.
function offerFiles(figure, isOfLeaders) {
  const [svg, pdf] = figure.querySelectorAll(".files a");
  const copy = figure.querySelector("svg").cloneNode(true);
  for (const hidden of copy.querySelectorAll('[display="none"]')) hidden.remove();
  if (svg.href.startsWith("blob:")) URL.revokeObjectURL(svg.href);
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  svg.href = isOfLeaders ? pdf.href.replace(/pdf$/, "svg") : URL.createObjectURL(file);
  svg.download = `${figure.dataset.choosable}.svg`;
  pdf.textContent = isOfLeaders ? "PDF" : "PDF of the leaders";
}

function showDrawn(wanted) {
  const most = Number(chooser.dataset.most);
  const drawn = [...new Set(wanted)].filter((number) => Object.hasOwn(comparison.legends, number)).slice(0, most);
  for (const box of boxes) {
    box.checked = drawn.includes(box.value);
    box.disabled = !box.checked && drawn.length >= most;
  }
  document.getElementById("drawn-count")?.replaceChildren(`${drawn.length} of the ${boxes.length} entries are drawn`);
  for (const figure of document.querySelectorAll("[data-choosable]")) {
    drawIn(figure, drawn);
    offerFiles(figure, String(drawn) === String(leaders));
  }
}

for (const picker of pickers) {
  picker.addEventListener("change", () => view.change({ first: pickers[0].value, second: pickers[1].value, drawn: null }));
}
chooser?.addEventListener("change", () => {
  view.change({ drawn: boxes.filter((box) => box.checked).map((box) => box.value).join() || "none" });
});
view.follow((chosen) => {
  const named = pickers.map((picker) => chosen.get(picker.id));
  const isNamed = named.every((number) => Object.hasOwn(comparison.labels, number));
  showPair(isNamed ? named : pickers.map((picker, side) => picker.options[side].value));
  if (chooser) showDrawn(chosen.get("drawn")?.split(",") ?? (isNamed ? named : leaders));
});
document.getElementById("pair").hidden = false;
if (chooser) chooser.hidden = false;
