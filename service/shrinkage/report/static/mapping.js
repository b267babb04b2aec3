// The form that says what a file's columns hold, and the fields of an upload that it stands for.

import { reveal } from "./feedback.js";
import { describeColumns, fillMenu } from "./picker.js";

export const mapping = document.getElementById("mapping");
const pickers = [...mapping.querySelectorAll("column-picker")];
const filters = document.getElementById("filters");
const addFilter = document.getElementById("add-filter");
let columns = [];

/** Offer the columns that /v1/columns found. */
export function offerColumns(found) {
  columns = describeColumns(found);
  for (const picker of pickers) picker.columns = columns;
  // A filter whose column is gone stays, unfilled, so that it is never dropped unnoticed.
  for (const { firstElementChild: menu } of filters.children) {
    const header = menu.selectedOptions[0].text;
    fillMenu(menu, columns, "Choose a column");
    menu.value = [...menu.options].find(({ text }) => text === header)?.value ?? "";
  }
  markPartsInUse();
}

/** Start afresh from these values: a list of columns for a picker, text for any other field. */
export function setFields(values) {
  mapping.reset();
  filters.replaceChildren();
  showLayout();
  for (const picker of pickers) picker.values = values[picker.name] ?? [];
  for (const [name, value] of Object.entries(values)) {
    if (!Array.isArray(value)) mapping.elements[name].value = value;
  }
  markPartsInUse();
}

/** [name, value] for each field that is in use and not at its default. */
export function mappingFields() {
  const chosen = pickers
    .filter((picker) => !picker.closest(":disabled"))
    .map((picker) => [picker.name, picker.values.join(",")]);
  const conditions = [...filters.children].map(({ children: [column, test, value] }) => [
    "where",
    column.value + test.value + value.value.trim(),
  ]);
  const settings = [...new FormData(mapping)]
    .filter(([name, value]) => name !== "layout" && value.trim())
    .map(([name, value]) => [name, "percent" in mapping.elements[name].dataset ? fraction(value) : value.trim()]);
  return [...chosen, ...conditions, ...settings].filter(([, value]) => value);
}

// Plain division makes 0.5710000000000001 of 57.1.
const fraction = (percent) => String(Number((percent / 100).toPrecision(12)));

function showLayout() {
  for (const part of mapping.querySelectorAll("[data-layouts]")) {
    part.hidden = part.disabled = !part.dataset.layouts.split(" ").includes(mapping.elements.layout.value);
  }
}

// Settings outlive a change of file, and one that is folded away is easily forgotten.
function markPartsInUse() {
  const names = mappingFields().map(([name]) => name);
  for (const part of mapping.querySelectorAll("details")) {
    const used = names.some((name) => part.querySelector(`[name=${name}], [data-field=${name}]`));
    part.classList.toggle("in-use", used);
  }
}

addFilter.addEventListener("click", () => {
  const filter = document.getElementById("filter").content.firstElementChild.cloneNode(true);
  fillMenu(filter.firstElementChild, columns, "Choose a column");
  filter.lastElementChild.addEventListener("click", () => {
    filter.remove();
    mapping.dispatchEvent(new Event("change"));
    addFilter.focus();
  });
  filters.append(filter);
  filter.firstElementChild.focus();
});

mapping.addEventListener("change", markPartsInUse);
document.getElementById("layouts").addEventListener("change", showLayout);
// The browser cannot point at a field that is folded away.
mapping.addEventListener("invalid", ({ target }) => target.closest("details") && reveal(target), true);
showLayout();
