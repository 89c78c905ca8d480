// Sorts, filters and pages the tables. Without it, the page is whole, and only stands still.
"use strict";
(() => {
  const FIRST_ROWS = 100; // as in table.c
  const MORE_ROWS = 1000;
  const FEWEST_ROWS_TO_FILTER = 8;
  const collator = new Intl.Collator("en", { numeric: true });
  document.documentElement.classList.add("scripted");

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const count = (number) => number.toLocaleString("en");

  // A number, else text, else null for an empty cell.
  function keyOf(cell, isNumeric) {
    const text = cell ? cell.textContent.trim() : "";
    if (cell && cell.dataset.order) return Number(cell.dataset.order);
    if (!text) return null;
    const number = isNumeric ? parseFloat(text.replace(/[,±]/g, "")) : Number(text);
    return Number.isNaN(number) ? text : number;
  }

  // Numbers come before text, and empty cells last, whichever way the column is sorted.
  function compare(a, b, direction) {
    const kind = (key) => (key === null ? 2 : typeof key === "string" ? 1 : 0);
    if (kind(a) !== kind(b) || a === null) return kind(a) - kind(b);
    return direction * (kind(a) ? collator.compare(a, b) : a - b);
  }

  // Every word must be in the row, and none of those written as -word.
  function matcher(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const holds = (text, word) => (/^-[^\d.]/.test(word) ? !text.includes(word.slice(1)) : text.includes(word));
    return (row) => words.every((word) => {
      row.text ??= Array.from(row.element.cells, (cell) => cell.textContent).join("\n").toLowerCase();
      return holds(row.text, word);
    });
  }

  class Table {
    constructor(element) {
      this.element = element;
      this.body = element.tBodies[0];
      this.original = Array.from(element.querySelectorAll("tbody tr"), (row) => ({ element: row }));
      this.rows = this.original;
      this.limit = FIRST_ROWS;
      this.titles = Array.from(element.tHead.rows[0].cells);
      this.filter = make("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
      this.status = make("span", { ariaLive: "polite" });
      this.more = make("button", { type: "button", className: "more" });
      if (this.rows.length < 2) return;
      this.titles.forEach((title, column) => this.addSorting(title, column));
      if (this.rows.length >= FEWEST_ROWS_TO_FILTER) this.addTools();
    }

    addSorting(title, column) {
      if (title.classList.contains("p")) return;
      const button = make("button", { type: "button", onclick: () => this.sort(title, column) });
      button.append(...title.childNodes);
      title.append(button);
    }

    addTools() {
      const above = make("div", { className: "tools" });
      const below = make("div", { className: "tools" });
      above.append(this.filter, this.status);
      below.append(this.more);
      this.element.parentNode.before(above);
      this.element.parentNode.after(below);
      this.filter.oninput = () => this.show(FIRST_ROWS);
      this.more.onclick = () => this.show(this.limit + MORE_ROWS);
      this.tell(this.rows.length);
    }

    // Ascending, then descending, then as it was.
    sort(title, column) {
      const order = { null: "ascending", ascending: "descending" }[title.getAttribute("aria-sort")];
      this.titles.forEach((other) => other.removeAttribute("aria-sort"));
      this.rows = order ? this.rows.slice() : this.original;
      if (order) {
        title.setAttribute("aria-sort", order);
        for (const row of this.rows) row.key = keyOf(row.element.cells[column], title.classList.contains("n"));
        this.rows.sort((a, b) => compare(a.key, b.key, order === "ascending" ? 1 : -1));
      }
      this.show(this.limit);
    }

    show(limit) {
      const matching = this.rows.filter(matcher(this.filter.value));
      const shown = document.createDocumentFragment();
      this.limit = limit;
      for (const row of matching.slice(0, limit)) shown.append(row.element);
      this.body.replaceChildren(shown);
      this.tell(matching.length);
    }

    tell(matching) {
      const hidden = matching - this.limit;
      const all = this.rows.length;
      const found = matching < all ? `${count(matching)} of ${count(all)} rows match` : `${count(all)} rows`;
      this.status.textContent = hidden > 0 ? `${found}; the first ${count(this.limit)} are shown` : found;
      this.more.textContent = `Show ${count(Math.min(hidden, MORE_ROWS))} more`;
      this.more.hidden = hidden <= 0;
    }
  }

  addEventListener("DOMContentLoaded", () => {
    for (const element of document.querySelectorAll("table")) new Table(element);
  });

  // Paper cannot be clicked on.
  addEventListener("beforeprint", () => {
    const shut = document.querySelectorAll("details:not([open])");
    shut.forEach((fold) => (fold.open = true));
    addEventListener("afterprint", () => shut.forEach((fold) => (fold.open = false)), { once: true });
  });
})();
