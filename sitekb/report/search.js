// Finds addresses in the data of addresses.py. Crawled text only ever becomes `textContent`, or
// the `href` of an http(s) link. Matches are drawn a page at a time, which keeps typing quick.
"use strict";

const PAGE = 50;
const [panel, query, scope, tally, results, more] =
  ["search", "query", "scope", "tally", "results", "more"].map((id) => document.getElementById(id));

let known = null; // read at the first use, so that the report opens at once
let list = null; // the name of the list that the search is narrowed to
let matches = [];

// One form for the ways to write a text: in either case, and with or without percent escapes.
function fold(text) {
  const decoded = text.replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
  return decoded.normalize().toLowerCase();
}

// An address without the parts in which a pasted one may differ from the stored one.
function bare(address) {
  return fold(address.replace(/^https?:\/\/(www\.)?|#.*/gi, "")).replace(/\/$/, "");
}

function read() {
  const sites = [...document.querySelectorAll("script.addresses")].map((s) => JSON.parse(s.text));
  const lists = new Map();
  const all = sites.flatMap((data) => {
    const site = sites.length > 1 ? data.site : "";
    const fates = data.fates.map(([label, level, why]) => (
      { label, level, why, site, words: fold(`${label} ${why} ${site}`) }
    ));
    const rows = data.rows.map(([url, fate, normal = ""]) => (
      { url, fate: fates[fate], bare: bare(url), words: fold(`${url} ${normal}`) }
    ));
    for (const [name, members] of Object.entries(data.lists)) {
      lists.set(name, members.map((row) => rows[row]));
    }
    return rows;
  });
  return { all, lists };
}

// The rows that have every word. Those that have them in the address itself come first, and the
// very address that was asked for before all.
function find(rows, text) {
  const words = text.split(/\s+/).map(bare).filter(Boolean);
  if (!words.length) return rows;
  const [exact, byAddress, byFate] = [[], [], []];
  const whole = words.join(" ");
  for (const row of rows) {
    if (words.every((word) => row.words.includes(word))) {
      (row.bare === whole ? exact : byAddress).push(row);
    } else if (words.every((word) => row.words.includes(word) || row.fate.words.includes(word))) {
      byFate.push(row);
    }
  }
  return exact.concat(byAddress, byFate);
}

function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function draw({ url, fate }) {
  const address = element("a", "", url);
  if (/^https?:\/\//.test(url)) Object.assign(address, { href: url, rel: "noreferrer" });
  const why = [fate.site, fate.why].filter(Boolean).join(": ");
  const item = document.createElement("li");
  item.append(element("span", `tag ${fate.level}`, fate.label), " ", address, " ");
  item.append(element("bdi", "dim", why));
  return item;
}

function drawMore() {
  const drawn = results.childElementCount;
  results.append(...matches.slice(drawn, drawn + PAGE).map(draw));
  more.hidden = results.childElementCount === matches.length;
}

function search() {
  known ??= read();
  const rows = list ? known.lists.get(list) : known.all;
  const isAsked = Boolean(list || query.value.trim());
  matches = isAsked ? find(rows, query.value) : [];
  // A pasted address may carry parameters, such as a campaign's, that the stored one lacks.
  const [, path] = (!matches.length && query.value.match(/^\s*(\S+?)\?/)) || [];
  if (path) matches = find(rows, path);
  const [found, total] = [matches, rows].map(({ length }) => length.toLocaleString("en"));
  const lead = path ? "None has those parameters. Without them, found" : "Found";
  tally.textContent = isAsked ? `${lead} ${found} of ${total}.` : "";
  scope.hidden = !list;
  results.replaceChildren();
  results.scrollTop = 0;
  drawMore();
}

query.addEventListener("focus", () => setTimeout(() => (known ??= read())));
query.addEventListener("input", search);
more.addEventListener("click", () => {
  const drawn = results.childElementCount;
  drawMore();
  results.scrollTop = results.children[drawn].offsetTop;
});
scope.querySelector("button").addEventListener("click", () => {
  list = null;
  search();
  query.focus();
});
for (const button of document.querySelectorAll("button[data-list]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const summary = button.closest("details").querySelector("summary");
    scope.querySelector("bdi").textContent = summary.querySelector(".what").textContent;
    list = button.dataset.list;
    query.value = "";
    search();
    panel.scrollIntoView();
    query.focus({ preventScroll: true });
  });
}
panel.hidden = false;
