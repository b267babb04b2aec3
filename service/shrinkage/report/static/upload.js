// The page's three steps: choose a file, map its columns, get the report.

import { curlLine } from "./curl.js";
import { announce, attempt } from "./feedback.js";
import { mapping, mappingFields, offerColumns, setFields } from "./mapping.js";
import { call, hasKey, Problem } from "./service.js";

const REPORT_PATH = "v1/estimates?format=html";
const byId = (id) => document.getElementById(id);
const reading = byId("reading");
let file = null;
let example = null;
let reported = null; // the file and fields of the report on show, which the downloads repeat

const readingFields = () => [...new FormData(reading)].filter(([, value]) => value);
const allFields = () => [...readingFields(), ...mappingFields()];
const outputName = (ending) => `${reported.file.name.replace(/\.\w+$/, "")}-${ending}`;

function useFile(chosen) {
  if (file && file === example) setFields({}); // the example's threshold is not the user's
  if (chosen.name !== file?.name) {
    reading.reset();
    reading.elements.sheet.replaceChildren();
  }
  file = chosen;
  byId("file-name").textContent = file.name;
  byId("file-name").className = "chosen";
  byId("sheet-field").hidden = !reading.elements.sheet.length;
  byId("encoding-field").hidden = reading.hidden = false;
}

async function readColumns(progress) {
  mapping.hidden = byId("result").hidden = true;
  const answer = await call("v1/columns", { file, fields: readingFields(), ...progress });
  const { sheets, sheet, header_row: headerRow, columns } = JSON.parse(await answer.text());
  reading.elements.sheet.replaceChildren(...sheets.map((name) => new Option(name, name, false, name === sheet)));
  reading.elements.header_row.placeholder = headerRow ? `${headerRow}, as found` : "";
  byId("sheet-field").hidden = !sheets.length;
  byId("encoding-field").hidden = sheets.length > 0;
  if (!columns.length) throw new Problem("This sheet is empty. Choose another.", [{ location: "sheet" }]);
  offerColumns(columns);
  mapping.hidden = false;
  announce(`Found ${columns.length} columns. Next, say what they hold.`);
}

async function makeReport(progress) {
  const request = { file, fields: allFields() };
  byId("result").hidden = true;
  const report = await call(REPORT_PATH, { ...request, ...progress });
  reported = request;
  // A new frame, because to load another address in the old one would add a step to the Back button.
  const frame = byId("report").cloneNode();
  frame.src = byId("open-report").href = linkTo(byId("save-report"), report, outputName("report.html"));
  byId("report").replaceWith(frame);
  byId("curl").textContent = curlLine({
    url: new URL(REPORT_PATH, location.href).href,
    fileName: request.file.name,
    fields: request.fields,
    needsKey: hasKey(),
    output: outputName("report.html"),
  });
  byId("copy").textContent = "Copy the command";
  byId("save-example").hidden = request.file !== example;
  markIfStale();
  byId("result").hidden = false;
  byId("result-heading").focus({ preventScroll: true });
  byId("result").scrollIntoView();
}

/** The example goes the way of any file, so it shows how the form is filled in and what a file looks like. */
async function openExample(progress) {
  const { units, threshold } = JSON.parse(await (await call("v1/examples/college", progress)).text());
  const rows = units.map(({ covariates, ...counts }) => ({ ...counts, ...covariates }));
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.join(",")}\n`);
  useFile(new File(lines, "college.csv", { type: "text/csv" }));
  example = file;
  linkTo(byId("save-example"), example, example.name);
  await readColumns(progress);
  setFields({
    id: ["id"],
    successes: ["successes"],
    trials: ["trials"],
    covariates: Object.keys(units[0].covariates),
    threshold: 100 * threshold,
  });
  await makeReport(progress);
}

function linkTo(link, blob, name) {
  URL.revokeObjectURL(link.href);
  link.download = name;
  return (link.href = URL.createObjectURL(blob));
}

function markIfStale() {
  byId("stale").hidden = JSON.stringify(reported?.fields) === JSON.stringify(allFields());
}

const reread = () => attempt("file-feedback", "Reading the columns", readColumns);

function choose(chosen) {
  if (!chosen) return;
  useFile(chosen);
  reread();
}

byId("file").addEventListener("change", ({ target }) => {
  choose(target.files[0]);
  target.value = ""; // or choosing the same file again, once mended, would do nothing
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  choose(event.dataTransfer.files[0]);
});
byId("example").addEventListener("click", () => attempt("file-feedback", "Working on the example", openExample));

reading.addEventListener("submit", (event) => event.preventDefault());
reading.addEventListener("change", ({ target }) => {
  if (target.name === "sheet") reading.elements.header_row.value = "";
  reread();
});

mapping.addEventListener("change", markIfStale);
mapping.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt("report-feedback", "Making the report", makeReport);
});

for (const button of document.querySelectorAll("[data-format]")) {
  const { format } = button.dataset;
  const link = document.createElement("a");
  button.addEventListener("click", () =>
    attempt("download-feedback", "Preparing the download", async (progress) => {
      const table = await call(`v1/estimates?format=${format}`, { ...reported, ...progress });
      linkTo(link, table, outputName(`estimates.${format}`));
      link.click();
    }),
  );
}

byId("copy").addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren(byId("curl"));
  try {
    await navigator.clipboard.writeText(byId("curl").textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: now press Ctrl+C"; // a page served over plain HTTP has no clipboard
  }
  announce(target.textContent);
});
