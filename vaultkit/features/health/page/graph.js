// The link graph: every page of a small vault, or else its clusters, which open one at a time.

const ROWS = 100; // that the list grows by

const clusters = data.clusters.map(({ linked, pages }, id) => ({ id, linked, pages, tone: `c${linked ? id % 7 : 7}` }));
const pages = data.pages.map(([path, title, description, targets], id) => ({ id, path, title, description, targets, near: new Set(targets) }));
for (const page of pages) for (const target of page.targets) pages[target].near.add(page.id);
for (const cluster of clusters) {
  cluster.pages = cluster.pages.map((id) => Object.assign(pages[id], { cluster }));
  cluster.pages.sort(byLinks);
  cluster.title = cluster.linked ? cluster.pages[0].title : "In no cluster";
}

let opened = null;

function byLinks(a, b) {
  return b.near.size - a.near.size || a.id - b.id;
}

const searchable = (text) => text.normalize("NFKC").toLowerCase();
const shortened = (text) => ([...text].length > 28 ? `${[...text].slice(0, 27).join("").trimEnd()}…` : text);

function openCluster(cluster) {
  const left = opened;
  opened = cluster;
  byId("filter").value = "";
  explore();
  (cluster ? byId("back") : (byId(`cluster-${left.id}`) ?? byId("filter"))).focus({ preventScroll: true });
}

// The pairs of nodes whose pages link, the pairs with the most links first.
function edgesBetween(groups) {
  const nodeOf = new Map(groups.flatMap((group, node) => group.map((page) => [page.id, node])));
  const weights = new Map();
  for (const [id, a] of nodeOf) {
    for (const b of pages[id].targets.map((target) => nodeOf.get(target))) {
      const pair = Math.min(a, b) * groups.length + Math.max(a, b);
      if (b !== undefined && a !== b) weights.set(pair, (weights.get(pair) ?? 0) + 1);
    }
  }
  return [...weights].sort((a, b) => b[1] - a[1]).map(([pair]) => [Math.floor(pair / groups.length), pair % groups.length]);
}

// A dense graph keeps only the edges that are among the first few of one of their ends.
function thinned(edges, count, few) {
  const seen = Array(count).fill(0);
  return edges.filter(([a, b]) => Math.min(seen[a]++, seen[b]++) < few);
}

function draw(nodes, edges, width) {
  const height = Math.min(478, width * 1.15);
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
  const marks = nodes.map(({ x, y, radius, tone, box, crowded, label, hint, link, click }, i) =>
    svg("a", { ...link, tone, tabindex: -1, class: crowded ? "crowded" : "", on: { click, pointerenter: () => trace(i), pointerleave: () => trace(null) } },
      svg("title", {}, hint),
      svg("circle", { cx: x, cy: y, r: radius }),
      svg("text", { x: box.x + 3, y: box.y + 11.5 }, label)));
  // The list beside it offers the same pages and clusters to a keyboard or a screen reader.
  const picture = svg("svg", { width, height, "aria-hidden": true }, lines, marks);
  byId("graph").replaceChildren(picture);
}

function drawPages(shown, width) {
  const most = Math.max(8, shown[0].near.size);
  const nodes = shown.map((page) => ({
    label: shortened(page.title), hint: `${page.title}\n${page.description}`.trim(), tone: page.cluster.tone,
    radius: 4 + 8 * Math.sqrt(page.near.size / most), link: { href: address(page.path) },
  }));
  const edges = edgesBetween(shown.map((page) => [page]));
  const kept = edges.length > 3 * nodes.length ? thinned(edges, nodes.length, 2) : edges;
  draw(nodes, kept, width);
  return kept.length < edges.length ? `, with ${kept.length} of ${number(edges.length)} connections` : "";
}

function drawClusters(shown, width) {
  const most = Math.max(...shown.map((cluster) => cluster.pages.length));
  const nodes = shown.map((cluster) => ({
    label: shortened(cluster.title), hint: `${cluster.title}\n${counted(cluster.pages.length, "page")}`, tone: cluster.tone,
    radius: 4 + (8 + width / 50) * Math.sqrt(cluster.pages.length / most), click: () => openCluster(cluster),
  }));
  draw(nodes, thinned(edgesBetween(shown.map((cluster) => cluster.pages)), nodes.length, 2), width);
}

const row = (tag, attributes, tone, title, count, remark) =>
  html("li", {}, html(tag, attributes, html("i", { tone }), html("span", {}, title), html("span", { class: "count" }, count), html("small", {}, remark)));

const pageRow = (page) =>
  row("a", { href: address(page.path) }, page.cluster.tone, page.title, counted(page.near.size, "link"), page.description || page.path);

const clusterRow = (cluster) =>
  row("button", { id: `cluster-${cluster.id}`, on: { click: () => openCluster(cluster) } }, cluster.tone, cluster.title,
    counted(cluster.pages.length, "page"), cluster.pages.slice(cluster.linked ? 1 : 0, 6).map((page) => page.title).join(", "));

function list(items, toRow) {
  const rows = html("ul"), more = html("button", { on: { click: () => grow().firstChild.focus() } }, "Show more");
  const grow = () => {
    const added = items.slice(rows.children.length, rows.children.length + ROWS).map(toRow);
    rows.append(...added);
    more.hidden = rows.children.length === items.length;
    return added[0];
  };
  grow();
  byId("listing").replaceChildren(rows, more);
  byId("listing").scrollTop = 0;
}

function explore() {
  const width = byId("graph").clientWidth, room = width < 500 ? 30 : 60;
  const words = searchable(byId("filter").value).split(/\s+/).filter(Boolean);
  const matches = (page) => {
    page.text ??= searchable(`${page.title} ${page.path} ${page.description}`);
    return words.every((word) => page.text.includes(word));
  };
  const found = (opened?.pages ?? pages).filter(matches).sort(byLinks);
  const narrowed = opened || words.length, linked = clusters.filter((cluster) => cluster.linked);
  let caption = opened ? `${opened.title} · ` : "";
  if (!found.length) {
    byId("graph").replaceChildren();
    caption += words.length ? "No page matches" : "There are no pages yet";
  } else if (narrowed || found.length <= room || linked.length < 2) {
    caption += `${found.length > room ? `The ${room} best linked of ` : ""}${counted(found.length, "page")}`;
    caption += `${drawPages(found.slice(0, room), width)}. A click opens a page in Obsidian`;
  } else {
    const shown = linked.slice(0, room * 0.6);
    drawClusters(shown, width);
    caption += `${shown.length < linked.length ? `The ${shown.length} largest clusters` : "Clusters"} and their strongest ties. A click opens one`;
  }
  byId("caption").textContent = `${caption}.`;
  byId("back").hidden = !opened;
  narrowed ? list(found, pageRow) : list(clusters, clusterRow);
}

function showGraph() {
  const linked = clusters.filter((cluster) => cluster.linked).length;
  byId("links-note").textContent = `${counted(pages.length, "page")} · ${counted(linked, "cluster")}`;
  byId("filter").addEventListener("input", explore);
  byId("back").addEventListener("click", () => openCluster(null));
  addEventListener("keydown", (event) => event.key === "Escape" && opened && openCluster(null));
}
