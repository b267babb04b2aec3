// Search, filters, sorting and pages for the table. The report is whole without them.
"use strict";

const PAGE_ROWS = 1000;
const MOST_IN_A_MENU = 2000;
const byId = (id) => document.getElementById(id);
const table = byId("units");
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const mostPrinted = body.rows.length;
const blankRow = body.rows[0].cloneNode(true);
const written = [...body.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
const columns = JSON.parse(byId("further-rows").textContent).map((further, place) =>
  written.map((cells) => cells[place]).concat(further),
);
const fileOrder = [...columns[0].keys()];
const kinds = headings.map((heading) => heading.className);
const isNumeric = (place) => ["number", "estimate", "risk"].includes(kinds[place]);
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const count = (number) => number.toLocaleString("en");
const menus = new Map();
let searchable = null;
let order = fileOrder;
let matches = fileOrder;
let start = 0;

function draw(from, size) {
  const shown = matches.slice(from, from + size);
  body.replaceChildren(
    ...shown.map((unit) => {
      const row = blankRow.cloneNode(true);
      columns.forEach((cells, place) => (row.cells[place].textContent = cells[unit]));
      return row;
    }),
  );
  const part = shown.length < matches.length ? `Rows ${count(from + 1)} to ${count(from + shown.length)} of ` : "";
  const found = matches.length < fileOrder.length ? `${count(matches.length)} found among ` : "";
  const sorted = table.querySelector("[aria-sort]");
  const how = sorted ? `sorted by “${sorted.textContent}”` : "in the file’s order";
  const units = `${count(fileOrder.length)} ${fileOrder.length === 1 ? "unit" : "units"}`;
  byId("showing").textContent = matches.length ? `${part}${found}${units}, ${how}.` : "No unit matches.";
  byId("file-order").hidden = !sorted;
  byId("previous").hidden = byId("next").hidden = matches.length <= PAGE_ROWS;
  byId("previous").disabled = from === 0;
  byId("next").disabled = from + size >= matches.length;
}

function turnTo(first) {
  draw((start = first), PAGE_ROWS);
  table.parentElement.scrollTop = 0;
}

function filter() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  if (words.length && !searchable) {
    const texts = columns.filter((_, place) => !isNumeric(place));
    searchable = fileOrder.map((unit) => fold(texts.map((cells) => cells[unit]).join(" ")));
  }
  const chosen = [...menus].filter(([, menu]) => menu.value);
  const wanted = chosen.map(([cells, menu]) => [cells, menu.value]);
  matches = order.filter(
    (unit) =>
      wanted.every(([cells, value]) => cells[unit] === value) &&
      words.every((word) => searchable[unit].includes(word)),
  );
  turnTo(0);
}

function comparison(place) {
  const cells = columns[place];
  if (kinds[place] === "zone") {
    const scale = ["Much worse", "Worse", "Within", "Better", "Much better"];
    return (a, b) => scale.indexOf(cells[a]) - scale.indexOf(cells[b]);
  }
  if (!isNumeric(place)) {
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    return (a, b) => compare(cells[a], cells[b]);
  }
  // "<1%" comes before "1%" and ">99%" after "99%". An interval or a rank sorts by its first number.
  const keys = cells.map((cell) => parseFloat(cell.replace(/[<>,]/g, "")) + (cell[0] === ">") - (cell[0] === "<"));
  return (a, b) => keys[a] - keys[b];
}

// Blank cells go last either way.
function sortBy(place, direction) {
  for (const heading of headings) heading.removeAttribute("aria-sort");
  order = fileOrder;
  if (direction) {
    const compare = comparison(place);
    const filled = fileOrder.filter((unit) => columns[place][unit]);
    filled.sort(direction === "ascending" ? compare : (a, b) => compare(b, a));
    order = filled.concat(fileOrder.filter((unit) => !columns[place][unit]));
    headings[place].setAttribute("aria-sort", direction);
  }
  filter();
}

function addMenu(heading, cells) {
  const values = [...new Set(cells)].filter(Boolean);
  if (values.length > MOST_IN_A_MENU) return;
  const menu = document.createElement("select");
  menu.append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
  menu.setAttribute("aria-label", heading);
  menu.addEventListener("change", filter);
  const label = document.createElement("label");
  label.append(heading, menu);
  byId("controls").append(label);
  menus.set(cells, menu);
}

headings.forEach((heading, place) => {
  if ("menu" in heading.dataset) addMenu(heading.textContent, columns[place]);
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const next = { null: "ascending", ascending: "descending", descending: null };
    sortBy(place, next[heading.getAttribute("aria-sort")]);
  });
});

byId("search").addEventListener("input", filter);
byId("file-order").addEventListener("click", () => {
  sortBy(0, null);
  byId("search").focus();
});
byId("previous").addEventListener("click", () => turnTo(start - PAGE_ROWS));
byId("next").addEventListener("click", () => turnTo(start + PAGE_ROWS));
byId("print").addEventListener("click", () => print());

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  draw(0, mostPrinted);
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
  draw(start, PAGE_ROWS);
});

byId("controls").hidden = byId("print").hidden = false;
turnTo(0);
