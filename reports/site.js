// Sorting. The pages read the same without it.
for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  for (const heading of headings.filter((cell) => !("unsorted" in cell.dataset))) {
    const button = document.createElement("button");
    button.type = "button";
    button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
    heading.append(button);
    heading.addEventListener("click", (event) => {
      if (event.target.closest("a")) return;
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...body.rows].sort((first, second) => {
        const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
        if (!("key" in a.dataset)) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
        // Keys put the best first; cells with none go last either way.
        if (!a.dataset.key || !b.dataset.key) return !a.dataset.key - !b.dataset.key;
        return sign * (a.dataset.key - b.dataset.key);
      });
      body.append(...rows);
    });
  }
}
