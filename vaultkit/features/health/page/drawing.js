// Elements and words. The vault's text enters the document as text nodes and attribute values only.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const day = (time, month = "short") =>
  new Date(time).toLocaleDateString("en-GB", { day: "numeric", month, year: "numeric", timeZone: "UTC" });

function filled(element, { tone, on = {}, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const [event, handler] of Object.entries(on)) element.addEventListener(event, handler);
  if (tone) element.style.setProperty("--tone", `var(--${tone})`);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const quiet = (text) => html("span", { class: "quiet" }, text);
const empty = (text) => html("p", { class: "empty" }, text);

const address = (path) =>
  `obsidian://open?vault=${encodeURIComponent(data.vault)}&file=${encodeURIComponent(path)}`;

// Obsidian can't open what it hides.
const pageLink = (path, words) => (/(^|\/)\./.test(path) ? words : html("a", { href: address(path) }, words));
