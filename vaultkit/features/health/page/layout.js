// Where the graph's nodes and labels go. Nothing is random, so the same vault gives the same picture.

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const ROUNDS = 300;

// Nodes push each other away, edges pull them together, and the middle holds the loose ones.
function arrange(nodes, edges, width, height) {
  const degree = nodes.map(() => 0);
  for (const ends of edges) for (const end of ends) degree[end]++;
  nodes.forEach((node, i) => {
    node.x = Math.sqrt(i + 0.5) * Math.cos(i * GOLDEN_ANGLE);
    node.y = Math.sqrt(i + 0.5) * Math.sin(i * GOLDEN_ANGLE);
  });
  for (let round = 0; round < ROUNDS; round++) {
    const forces = nodes.map(({ x, y }) => {
      const aspect = (height / width) ** 2, hold = 0.2 + (4 * (x * x * aspect + y * y)) / nodes.length;
      return { x: -x * hold * aspect, y: -y * hold };
    });
    const pull = (a, b, strength) => {
      const x = nodes[b].x - nodes[a].x, y = nodes[b].y - nodes[a].y;
      const scale = strength(Math.sqrt(x * x + y * y) + 0.01); // far quicker than Math.hypot
      forces[a].x += x * scale, forces[a].y += y * scale;
      forces[b].x -= x * scale, forces[b].y -= y * scale;
    };
    const repulsion = (gap) => -1 / (gap * gap);
    for (let a = 0; a < nodes.length; a++) for (let b = 0; b < a; b++) pull(a, b, repulsion);
    for (const [a, b] of edges) {
      const kinship = nodes[a].tone === nodes[b].tone ? 1.5 : 0.4;
      pull(a, b, (gap) => (kinship * gap) / Math.min(degree[a], degree[b]));
    }
    nodes.forEach((node, i) => {
      const step = Math.min(0.1, (0.5 * (1 - round / ROUNDS)) / (Math.hypot(forces[i].x, forces[i].y) || 1));
      node.x += forces[i].x * step, node.y += forces[i].y * step;
    });
  }
  const margin = Math.max(...nodes.map((node) => node.radius)) + 20;
  stretch(nodes, "x", width, margin + width / 30);
  stretch(nodes, "y", height, margin);
  for (let round = 0; round < 20; round++) separate(nodes);
}

// Pages with the same neighbours end up in one spot, where one would hide the other.
function separate(nodes) {
  nodes.forEach((a, i) => {
    for (const b of nodes.slice(0, i)) {
      const overlap = a.radius + b.radius + 12 - Math.hypot(a.x - b.x, a.y - b.y);
      if (overlap <= 0) continue;
      const angle = Math.atan2(a.y - b.y, a.x - b.x), x = (Math.cos(angle) * overlap) / 2, y = (Math.sin(angle) * overlap) / 2;
      a.x += x, a.y += y;
      b.x -= x, b.y -= y;
    }
  });
}

function stretch(nodes, axis, size, margin) {
  const values = nodes.map((node) => node[axis]);
  const low = Math.min(...values), high = Math.max(...values);
  const scale = Math.min((size - 2 * margin) / (high - low || 1), 130);
  for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
}

// Each label takes the first free side of its node. One that finds none is shown only when pointed at.
function placeLabels(nodes, width) {
  const taken = nodes.map(({ x, y, radius: r }) => ({ x: x - r, y: y - r, w: 2 * r, h: 2 * r }));
  const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  for (const node of nodes) {
    const { x, y, radius } = node, w = ruler.measureText(node.label).width + 6, h = 15;
    const middle = Math.max(0, Math.min(x - w / 2, width - w));
    const sides = [[middle, y + radius + 1], [x + radius + 2, y - h / 2], [x - radius - w - 2, y - h / 2], [middle, y - radius - h - 1]];
    const boxes = sides.map(([x, y]) => ({ x, y, w, h }));
    const free = boxes.find((box) => box.x >= 0 && box.x + w <= width && !taken.some((other) => overlap(box, other)));
    if (free) taken.push(free);
    node.crowded = !free;
    node.box = free ?? boxes[0];
  }
}
