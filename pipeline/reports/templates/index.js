"use strict";
// Sorts and filters the table. Rows past the first few hundred stay hidden until asked for, which keeps it quick.
const table = document.querySelector("table");
const filter = document.getElementById("filter");
const more = document.getElementById("more");
const step = Number(table.dataset.step);
const rows = [...table.tBodies[0].rows];
const words = new Intl.Collator(document.documentElement.lang, { numeric: true });
let limit = step;

function show(most = limit) {
  const wanted = filter.value.trim().toLowerCase();
  let matches = 0;
  for (const row of rows) {
    const hidden = !row.cells[0].textContent.toLowerCase().includes(wanted) || ++matches > most;
    if (row.hidden !== hidden) row.hidden = hidden;
  }
  more.hidden = matches <= most;
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const textual = column === 0 || !heading.nextElementSibling;
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : textual;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.ariaSort = ascending ? "ascending" : "descending";

  const values = new Map(rows.map((row) => [row, row.cells[column].dataset.value ?? row.cells[column].textContent]));
  const compare = textual ? words.compare : (a, b) => parseFloat(a) - parseFloat(b);
  rows.sort((first, second) => {
    const [a, b] = [values.get(first), values.get(second)];
    return a && b ? compare(a, b) * (ascending ? 1 : -1) : !a - !b;  // blanks come last either way
  });
  const body = document.createElement("tbody");
  const old = table.tBodies[0];
  old.remove();
  for (const row of rows) body.append(row);
  show();
  table.append(body);
}

table.tHead.addEventListener("click", (event) => sortBy(event.target.closest("th")));
filter.addEventListener("input", () => show());
more.addEventListener("click", () => show(limit += 2 * step));
addEventListener("beforeprint", () => show(Infinity));
addEventListener("afterprint", () => show());
