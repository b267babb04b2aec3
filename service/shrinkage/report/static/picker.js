// <column-picker>: one of a file's columns from a menu, or several from tick boxes.
//
// Attributes: `name` (the form field), `label`, `hint`, `required`, `many` (always tick boxes),
// `several` (the words on a button that switches to them) and `ordered` (the order of ticking counts).

/** The columns of /v1/columns, each with the `text` to show and the `value` that names it in a form. */
export function describeColumns(columns) {
  const key = (name) => name.toLowerCase().replace(/\s/g, "");
  const uses = new Map();
  for (const { name } of columns) uses.set(key(name), (uses.get(key(name)) ?? 0) + 1);
  return columns.map(({ name, reference }) => {
    const distinct = name && uses.get(key(name)) === 1;
    // A name reads better in a command, unless it is long or could be taken for a list, filter or place.
    const plain = distinct && name.length <= 40 && !/^#|[,=!\p{C}]/u.test(name);
    return {
      text: distinct ? name : `${name || "No name"} (column ${reference.slice(1)})`,
      value: plain ? name : reference,
    };
  });
}

export function fillMenu(menu, columns, prompt) {
  menu.replaceChildren(new Option(prompt, ""), ...columns.map(({ text, value }) => new Option(text, value)));
}

class ColumnPicker extends HTMLElement {
  #columns = [];
  #chosen = [];
  #ticking = this.hasAttribute("many");
  #lastTicked = 0;
  #menu;
  #ticks;
  #switch;
  #echo;

  connectedCallback() {
    this.append(document.getElementById("picker").content.cloneNode(true));
    const label = this.getAttribute("label");
    const [hint, echo] = this.querySelectorAll("small");
    this.#echo = echo;
    this.#menu = this.querySelector("select");
    this.#ticks = this.querySelector(".ticks");
    this.#switch = this.querySelector("button");
    Object.assign(this.dataset, { field: this.name, label });
    Object.assign(hint, { id: `${this.name}-hint`, textContent: this.getAttribute("hint") });
    this.querySelector(".caption").textContent = label;
    this.querySelector("[role=group]").setAttribute("aria-label", `${label}: columns`);
    this.#menu.setAttribute("aria-label", label);
    this.#menu.setAttribute("aria-describedby", hint.id);
    this.#menu.required = this.hasAttribute("required");
    this.#switch.hidden = !this.hasAttribute("several");

    this.#menu.addEventListener("change", () => (this.values = [this.#menu.value]));
    this.#ticks.addEventListener("click", (event) => this.#tick(event));
    this.#switch.addEventListener("click", () => {
      this.#ticking = !this.#ticking;
      this.values = this.#chosen.slice(0, 1);
      this.dispatchEvent(new Event("change", { bubbles: true }));
      this.focus();
    });
  }

  get name() {
    return this.getAttribute("name");
  }

  get values() {
    return this.#chosen;
  }

  set values(values) {
    const offered = this.#columns.map(({ value }) => value);
    this.#chosen = this.hasAttribute("ordered")
      ? [...new Set(values)].filter((value) => offered.includes(value))
      : offered.filter((value) => values.includes(value));
    this.#show();
  }

  /** Offer these columns. A choice outlives a change of file only if its header does. */
  set columns(columns) {
    const headers = this.#chosenTexts();
    this.#columns = columns;
    fillMenu(this.#menu, columns, this.#menu.required ? "Choose a column" : "None");
    this.#ticks.replaceChildren(...columns.map(tickBox));
    const kept = headers.map((header) => columns.find(({ text }) => text === header)?.value);
    const namesake = this.#menu.required && columns.find(({ text }) => text.toLowerCase() === this.name);
    this.values = kept.length && kept.every(Boolean) ? kept : [namesake?.value];
  }

  focus() {
    (this.#ticking ? this.#ticks.querySelector("input") : this.#menu)?.focus();
  }

  #chosenTexts() {
    return this.#chosen.map((chosen) => this.#columns.find(({ value }) => value === chosen).text);
  }

  #tick({ target, shiftKey }) {
    const place = [...this.#ticks.querySelectorAll("input")].indexOf(target);
    if (place < 0) return;
    const from = shiftKey ? this.#lastTicked : place;
    const run = this.#columns.slice(Math.min(from, place), Math.max(from, place) + 1).map(({ value }) => value);
    this.#lastTicked = place;
    this.values = target.checked ? [...this.#chosen, ...run] : this.#chosen.filter((value) => !run.includes(value));
  }

  #show() {
    this.#menu.hidden = this.#menu.disabled = this.#ticking;
    this.#menu.value = this.#chosen[0] ?? "";
    this.#ticks.hidden = !this.#ticking;
    this.#switch.textContent = this.#ticking ? "Use one column" : this.getAttribute("several");
    const boxes = this.#ticks.querySelectorAll("input");
    for (const box of boxes) box.checked = this.#chosen.includes(box.value);
    const lacking = this.#ticking && this.#menu.required && !this.#chosen.length;
    boxes[0]?.setCustomValidity(lacking ? "Tick at least one column." : "");

    if (!this.#ticking) this.#echo.textContent = "";
    else if (this.hasAttribute("ordered")) this.#echo.textContent = this.#chosenTexts().join(" › ");
    else if (!this.#switch.hidden) this.#echo.textContent = "Hold Shift to tick a run of columns.";
  }
}

function tickBox({ text, value }) {
  const label = document.createElement("label");
  label.append(Object.assign(document.createElement("input"), { type: "checkbox", value }), text);
  return label;
}

customElements.define("column-picker", ColumnPicker);
