// The pages, their clusters, and the pictures of their links.

const clusters = data.clusters.map(({ linked, pages }, id) => ({ id, linked, pages, tone: `c${linked ? id % 7 : 7}` }));
const pages = data.pages.map(([path, title, description, aliases, targets], id) => ({ id, path, title, description, aliases, targets, sources: [] }));
for (const page of pages) {
  page.targets = page.targets.map((id) => pages[id]);
  for (const target of page.targets) target.sources.push(page);
}
for (const page of pages) page.near = [...new Set([...page.targets, ...page.sources])];
for (const cluster of clusters) cluster.pages = cluster.pages.map((id) => Object.assign(pages[id], { cluster }));
for (const page of pages) page.inCluster = page.near.filter((other) => other.cluster === page.cluster);
for (const cluster of clusters) {
  cluster.pages.sort(byLinksInCluster);
  cluster.title = cluster.linked ? cluster.pages[0].title : "In no cluster";
}

function byLinks(a, b) {
  return b.near.length - a.near.length || a.id - b.id;
}

function byLinksInCluster(a, b) {
  return b.inCluster.length - a.inCluster.length || byLinks(a, b);
}

const toneOf = (page) => page.cluster?.tone ?? "c7";
const shortened = (text) => ([...text].length > 28 ? `${[...text].slice(0, 27).join("").trimEnd()}…` : text);

// The best linked pages of a cluster need not link to each other, so each next one is a neighbour of those chosen.
function coreOf(cluster, room) {
  const chosen = new Set(), reached = new Set();
  while (chosen.size < Math.min(room, cluster.pages.length)) {
    const left = cluster.pages.filter((page) => !chosen.has(page));
    const next = left.find((page) => reached.has(page)) ?? left[0];
    chosen.add(next);
    for (const page of next.inCluster) reached.add(page);
  }
  return [...chosen];
}

// The pairs of nodes whose pages link, the pairs with the most links first.
function edgesBetween(groups) {
  const nodeOf = new Map(groups.flatMap((group, node) => group.map((page) => [page, node])));
  const weights = new Map();
  for (const [page, a] of nodeOf) {
    for (const b of page.targets.map((target) => nodeOf.get(target))) {
      const pair = Math.min(a, b) * groups.length + Math.max(a, b);
      if (b !== undefined && a !== b) weights.set(pair, (weights.get(pair) ?? 0) + 1);
    }
  }
  return [...weights].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([pair]) => [Math.floor(pair / groups.length), pair % groups.length]);
}

// A dense graph keeps only the edges that are among the first few of one of their ends.
function thinned(edges, count, few) {
  const seen = Array(count).fill(0);
  return edges.filter(([a, b]) => Math.min(seen[a]++, seen[b]++) < few);
}

const REACH = 24; // pixels by which a finger may miss a node

function draw(nodes, edges) {
  const width = byId("graph").clientWidth, height = Math.min(478, width * 1.15);
  arrange(nodes, edges, width, height);
  placeLabels(nodes, width);
  const lines = edges.map(([a, b]) => svg("line", { x1: nodes[a].x, y1: nodes[a].y, x2: nodes[b].x, y2: nodes[b].y }));
  const trace = (at) => {
    const near = new Set([at, ...edges.filter((ends) => ends.includes(at)).flat()]);
    picture.classList.toggle("tracing", at !== null);
    lines.forEach((line, i) => line.classList.toggle("near", edges[i].includes(at)));
    marks.forEach((mark, i) => mark.classList.toggle("near", near.has(i)));
    marks.forEach((mark, i) => mark.classList.toggle("pointed", i === at));
  };
  const marks = nodes.map(({ x, y, radius, tone, box, crowded, selected, label, hint }, i) =>
    svg("g", { tone, class: selected ? "selected" : crowded ? "crowded" : "", on: { pointermove: () => trace(i), pointerleave: () => trace(null) } },
      svg("title", {}, hint),
      svg("circle", { cx: x, cy: y, r: radius }),
      svg("text", { x: box.x + 3, y: box.y + 11.5 }, label)));
  const click = (event) => {
    const corner = picture.getBoundingClientRect();
    const gap = ({ x, y, radius }) => Math.hypot(corner.x + x - event.clientX, corner.y + y - event.clientY) - radius;
    const nearest = nodes.filter((node) => gap(node) < REACH).sort((a, b) => gap(a) - gap(b))[0];
    (nodes[marks.indexOf(event.target.closest("g"))] ?? nearest)?.click(event);
  };
  // The list beside it offers the same pages and clusters to a keyboard or a screen reader.
  const picture = svg("svg", { width, height, "aria-hidden": true, on: { click } }, lines, marks);
  byId("graph").replaceChildren(picture);
}

// Draws pages, each as large as its `links`. Returns a remark if it had to leave connections out.
function drawPages(shown, links, selected) {
  const most = Math.max(8, ...shown.map((page) => links(page).length));
  const nodes = shown.map((page) => ({
    label: shortened(page.title), hint: `${page.title}\n${page.description}`.trim(), tone: toneOf(page), selected: page === selected,
    radius: 4 + 8 * Math.sqrt(links(page).length / most), click: (event) => select(page, event),
  }));
  const edges = edgesBetween(shown.map((page) => [page]));
  const few = new Set(edges.length > 3 * nodes.length ? thinned(edges, nodes.length, 2) : edges);
  const kept = edges.filter((ends) => few.has(ends) || ends.some((end) => nodes[end].selected));
  draw(nodes, kept);
  return kept.length < edges.length ? `, with ${kept.length} of their ${number(edges.length)} connections` : "";
}

function drawClusters(shown) {
  const most = Math.max(...shown.map((cluster) => cluster.pages.length)), largest = 8 + byId("graph").clientWidth / 50;
  const nodes = shown.map((cluster) => ({
    label: shortened(cluster.title), hint: `${cluster.title}\n${counted(cluster.pages.length, "page")}`, tone: cluster.tone,
    radius: 4 + largest * Math.sqrt(cluster.pages.length / most), click: (event) => go({ cluster: cluster.id }, event),
  }));
  draw(nodes, thinned(edgesBetween(shown.map((cluster) => cluster.pages)), nodes.length, 2));
}
