// Crawled text reaches the page only as textContent, or as a label on the canvas.
"use strict";
const MAX_FACTS = 400; // in one drawing; its layout takes quadratic time
const LAYOUT = { name: "cose", animate: false, nodeRepulsion: 400000, edgeElasticity: 100 };
const COLORS = ["#0969da", "#bc4c00", "#1a7f37", "#8250df", "#bf3989", "#57606a"];

const byId = (id) => document.getElementById(id);
const { labels, nodes, facts } = JSON.parse(byId("data").textContent);
const nodeOf = new Map(nodes.map((node) => [node.id, node]));
const colorOf = (label) => COLORS[Math.min(labels.indexOf(label), COLORS.length - 1)];

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function nameOf(id) {
  const { name, title, country } = nodeOf.get(id);
  return title || country ? `${name} (${title || country})` : name;
}

function explain(chosen) {
  byId("details").replaceChildren(
    ...chosen.slice(0, MAX_FACTS).flatMap((fact) => [
      element("h2", `${nameOf(fact.source)} ${fact.relation} ${nameOf(fact.target)}`),
      ...fact.quotes.flatMap(({ url, quote, by }) => [
        element("blockquote", quote),
        element("a", url, /^https?:\/\//.test(url) ? { href: url, rel: "noreferrer" } : {}),
        element("span", ` (${by})`, { className: "dim" }),
      ]),
    ]),
  );
}

const drawing = cytoscape({
  container: byId("drawing"),
  maxZoom: 2,
  style: [
    {
      selector: "node",
      style: {
        label: "data(name)",
        "background-color": (node) => colorOf(node.data("label")),
        width: 18,
        height: 18,
        "font-size": 12,
        "text-max-width": 140,
        "text-wrap": "ellipsis",
      },
    },
    {
      selector: "edge",
      style: {
        label: "data(relation)",
        width: 3,
        color: "#59636e",
        "font-size": 8,
        "text-rotation": "autorotate",
        "text-events": "yes",
        "line-color": "#d1d9e0",
        "curve-style": "bezier",
        "target-arrow-shape": "triangle",
      },
    },
    { selector: "edge:selected", style: { "line-color": "#54aeff" } },
  ],
});
drawing.on("tap", "edge", ({ target }) => explain([target.data()]));
drawing.on("tap", "node", ({ target }) =>
  explain(facts.filter((fact) => [fact.source, fact.target].includes(target.id()))),
);

function draw() {
  const wanted = byId("find").value.trim().toLowerCase();
  const isWanted = (id) => nameOf(id).toLowerCase().includes(wanted);
  const found = facts.filter((fact) => isWanted(fact.source) || isWanted(fact.target));
  const shown = found.slice(0, MAX_FACTS);
  const ends = new Set(shown.flatMap((fact) => [fact.source, fact.target]));
  drawing.elements().remove();
  const drawn = [...Array.from(ends, (id) => nodeOf.get(id)), ...shown];
  drawing.add(drawn.map((data) => ({ data: { ...data } })));
  drawing.layout(LAYOUT).run();
  const more = shown.length < found.length ? " Find a name to see the others." : "";
  byId("count").textContent = `${shown.length} of ${facts.length} facts.${more}`;
  if (wanted) explain(found);
}

for (const label of labels) {
  byId("legend").append(element("span", `● ${label}`, { style: `color: ${colorOf(label)}` }));
}
byId("find").addEventListener("change", draw);
draw();
