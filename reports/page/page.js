"use strict";
// The page is whole without this. It adds finding, links into closed parts, and opening what matters for print.
const find = document.getElementById("find");
const rows = [...document.querySelectorAll(".row")];
const holders = [...document.querySelectorAll(".suite, .group")];
const mostOpened = 500;
let texts;

function reveal(element) {
  for (let at = element; at; at = at.parentElement.closest("details")) at.open = true;
}

function follow() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches("details")) return;
  if (find.value) {
    find.value = "";
    filter();
  }
  reveal(target);
  target.scrollIntoView();
  target.querySelector("summary").focus();
}

function filter() {
  const words = find.value.toLowerCase().split(/\s+/).filter(Boolean);
  texts ??= rows.map(row => `${row.firstElementChild.textContent} ${row.querySelector("p > code")?.textContent ?? ""}`.toLowerCase());
  const shown = rows.filter((row, i) => !(row.hidden = !words.every(word => texts[i].includes(word))));
  const holding = new Set(shown.flatMap(row => [row.parentElement, row.closest(".suite")]));
  for (const holder of holders) {
    holder.hidden = words.length > 0 && !holding.has(holder);
    if (words.length > 0 && !holder.hidden && shown.length <= mostOpened) holder.open = true;
  }
  document.getElementById("found").textContent = words.length > 0 ? `${shown.length} found` : "";
}

document.querySelector(".find").hidden = false;
find.addEventListener("input", filter);
addEventListener("hashchange", follow);
addEventListener("keydown", event => {
  if (event.key === "/" && event.target !== find && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    find.focus();
  }
});

let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("[data-attend]:not([open])")];
  for (const part of opened) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of opened) part.open = false;
});
follow();
