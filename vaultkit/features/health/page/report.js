// The figures and the two charts.

const DAY = 24 * 60 * 60 * 1000;
const { status } = data;
const ago = (days) => ["today", "yesterday"][days] ?? `${number(days)} days ago`;

function showHeading() {
  const { atlas, queue, tasks, due } = status;
  document.title = `${data.vault}: vault report`;
  byId("name").textContent = data.vault;
  byId("dateline").textContent = `Vault report · ${day(status.date, "long")} · private pages ${data.private ? "included" : "left out"}`;
  const figures = [
    [atlas.tiered ? "Durable pages" : "Ordinary notes", number(atlas.pages), atlas.new_in_month === null ? "" : `${number(atlas.new_in_month)} new in 30 days`],
    ["Links per page", atlas.links_per_page.toFixed(1), `${number(atlas.without_links)} with none`],
    ["Queue", number(queue.pages), queue.oldest ? `oldest came ${ago(queue.oldest.days)}` : "empty"],
    ["Observations", number(status.observations), "waiting"],
    ...(status.requests ? [["Requests", number(status.requests), "waiting for approval"]] : []),
    ...(status.conflicts ? [["Conflicts", number(status.conflicts), "waiting to be merged"]] : []),
    ["Open tasks", number(tasks.open), tasks.open ? `in ${counted(tasks.pages, "page")}${due.tasks ? `, ${number(due.tasks)} due` : ""}` : ""],
    ["Days since triage", status.days_since_triage ?? "–", status.days_since_triage === null ? "no run on record" : ""],
  ];
  byId("figures").append(...figures.map(([name, value, remark]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, `${value}`), html("dd", {}, remark))));
}

// The figures, the gates and the graph each count some kinds of page. This says how they add up.
function showPageCounts() {
  const { durable, ordinary, drafts, other, withheld } = data.counts;
  const kinds = [
    durable && counted(durable, "durable page"),
    ordinary && counted(ordinary, "ordinary note"),
    drafts && counted(drafts, "draft"),
    other && `${counted(other, "other")} (daily notes, hubs, guides and the like)`,
    withheld && `${number(withheld)} private or unreadable, which only the gates count`,
  ].filter(Boolean);
  if (kinds.length < 2) return;
  const total = counted(durable + ordinary + drafts + other + withheld, "page");
  const drawn = [durable && "durable pages", ordinary && "ordinary notes"].filter(Boolean).join(" and ");
  byId("page-counts").textContent = `The vault has ${total}: ${kinds.join(", ")}.${drawn && ` The clusters hold the ${drawn}.`}`;
}

function drawGrowth() {
  if (!data.growth.length) return byId("growth").replaceChildren(empty("Growth is read from git, which has no history of these pages."));
  const points = data.growth.map(([date, count]) => [Date.parse(date), count]);
  const end = Date.parse(status.date), start = Math.min(points[0][0], end - DAY), total = points.at(-1)[1];
  const width = byId("growth").clientWidth, right = width - 14 - 8 * number(total).length, floor = 104;
  const x = (time) => ((time - start) / (end - start)) * right, y = (count) => floor - (count / total) * 84;
  const steps = `M0 ${y(points[0][1])}${points.map(([time, count]) => `H${x(time)}V${y(count)}`).join("")}H${right}`;
  const words = `From ${number(points[0][1])} to ${counted(total, "page")}`;
  const uncommitted = status.atlas.pages > total ? ` · ${number(status.atlas.pages - total)} not in git` : "";
  byId("growth-note").textContent = `${points[0][1] === total ? "no new pages yet" : words.toLowerCase()}${uncommitted}`;
  byId("growth").replaceChildren(svg("svg", { width, height: 124, role: "img", "aria-label": words },
    svg("path", { class: "area", d: `${steps}V${floor}H0Z` }),
    svg("line", { class: "rule", x2: right, y1: floor, y2: floor }),
    svg("path", { class: "curve", d: steps }),
    svg("circle", { class: "mark", cx: right, cy: y(total), r: 3 }),
    svg("text", { class: "value", x: right + 9, y: y(total) + 4 }, number(total)),
    svg("text", { y: 120 }, points[0][0] < end && day(start)),
    svg("text", { x: right, y: 120, "text-anchor": "end" }, day(end))));
}

function drawQueue() {
  if (!data.queue.length) return byId("queue").replaceChildren(empty("Nothing waits in intake."));
  const limits = [...new Set([1, 7, 30, 90].filter((days) => days < data.intake_days)), data.intake_days, Infinity];
  const bins = limits.map((high, i) => {
    const low = i ? limits[i - 1] + 1 : 0;
    const count = data.queue.filter(({ days }) => low <= days && days <= high).length;
    return { count, late: high === Infinity, label: high === Infinity ? `over ${low - 1}` : `${low}–${high}${i ? "" : " days"}` };
  });
  const width = byId("queue").clientWidth, each = width / bins.length, floor = 68;
  const most = Math.max(...bins.map((bin) => bin.count));
  const bars = bins.flatMap(({ count, late, label }, i) => {
    const height = (count / most) * 40, centred = { x: (i + 0.5) * each, "text-anchor": "middle" };
    return [
      svg("rect", { class: "mark", tone: late && "WARN", x: (i + 0.2) * each, y: floor - height, width: each * 0.6, height }),
      svg("text", { ...centred, class: count ? "value" : "", y: floor - height - 5 }, number(count)),
      svg("text", { ...centred, y: floor + 16 }, label),
    ];
  });
  const words = bins.map(({ count, label }) => `${label}: ${count}`).join(", ");
  byId("queue-note").replaceChildren(`${counted(data.queue.length, "draft")} waiting for `, html("code", {}, "vault review"));
  byId("queue").replaceChildren(
    svg("svg", { width, height: 94, role: "img", "aria-label": words }, svg("line", { class: "rule", x2: width, y1: floor, y2: floor }), bars),
    html("ul", {}, data.queue.slice(0, 3).map(({ path, title, days }) => html("li", {}, pageLink(path, title), quiet(ago(days))))));
}

let drawnWidth = 0;

function drawAll() {
  if (drawnWidth === document.body.clientWidth) return;
  drawnWidth = document.body.clientWidth;
  drawGrowth();
  drawQueue();
  explore();
}

showHeading();
showPageCounts();
showExplorer();
drawAll();
new ResizeObserver(() => requestAnimationFrame(drawAll)).observe(document.body);
