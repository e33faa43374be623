// The report's search boxes and its threshold slider. Names only ever enter the page as text.
"use strict";

const wordsOf = (input) => input.value.toLowerCase().split(/\s+/).filter(Boolean);
const hasAll = (text, words) => words.every((word) => text.toLowerCase().includes(word));

for (const input of document.querySelectorAll("input.filter")) {
  const rows = [...input.parentElement.querySelector("tbody").rows];
  input.addEventListener("input", () => {
    const words = wordsOf(input);
    for (const row of rows) row.hidden = !hasAll(row.textContent, words);
  });
}

for (const box of document.querySelectorAll(".explorer")) {
  const { rows, scores, falseShares, all, bound } = JSON.parse(box.querySelector("script").textContent);
  const [slider, search] = box.querySelectorAll("input");
  const [threshold, verdict, shown] = box.querySelectorAll("output");
  const MOST_SHOWN = 300;
  const count = (number) => number.toLocaleString("en");

  const update = () => {
    const least = Number(slider.value);
    const kept = scores.filter((score) => score >= least).length;
    const cut = kept === rows.length && kept < all;
    threshold.textContent = least.toPrecision(2);
    verdict.textContent = `${cut ? "The best " : ""}${count(kept)} ${kept === 1 ? "edge" : "edges"}`;
    if (kept && falseShares) {
      const share = 100 * falseShares[kept - 1];
      verdict.textContent += `; expected false: ${share < 1 ? "under 1" : bound + share.toFixed(0)}%`;
    }
    // A search also finds the edges under the threshold, and greys them.
    const words = wordsOf(search);
    const found = [...rows.keys()].filter((at) =>
      words.length ? hasAll(`${rows[at][0]} ${rows[at][2]}`, words) : at < kept);
    const body = document.createElement("tbody");
    for (const at of found.slice(0, MOST_SHOWN)) {
      const row = body.insertRow();
      row.classList.toggle("under", at >= kept);
      for (const cell of rows[at]) row.insertCell().textContent = cell;
    }
    box.querySelector("tbody").replaceWith(body);
    shown.textContent = found.length > MOST_SHOWN ? `The first ${MOST_SHOWN} of ${count(found.length)}.`
      : found.length ? "" : `None among the best ${count(words.length ? rows.length : kept)} edges.`;
  };
  slider.addEventListener("input", update);
  search.addEventListener("input", update);
  update();
}
