// Building the page. Children that are strings become text nodes, so no name is ever read as markup.
"use strict";

const $ = (selector) => document.querySelector(selector);

/** Replace a node's children. Arrays are flattened; null, false and "" are skipped. */
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const option = (value, label) => el("option", { value }, label);

/** A plain table. Each row is a list of what its cells hold. */
function fillTable(table, headings, rows) {
  table.classList.add("plain");
  fill(
    table,
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell, k) => el("td", { "data-label": headings[k] }, cell))))),
  );
}

/** Shows a long list a page at a time, by handing `draw` the items of the current page. */
class Pager {
  constructor(node, size, draw) {
    Object.assign(this, { size, draw, items: [], page: 0 });
    this.status = el("span", { role: "status" });
    this.back = el("button", { onclick: () => this.turnTo(this.page - 1) }, "‹ Previous");
    this.next = el("button", { onclick: () => this.turnTo(this.page + 1) }, "Next ›");
    fill(node, this.status, this.back, this.next);
  }

  show(items) {
    this.items = items;
    this.turnTo(0);
  }

  reveal(item) {
    this.turnTo(Math.floor(Math.max(this.items.indexOf(item), 0) / this.size));
  }

  turnTo(page) {
    const [first, total] = [page * this.size, this.items.length];
    const end = Math.min(first + this.size, total);
    this.page = page;
    this.status.textContent = total ? `${count(first + 1)}–${count(end)} of ${count(total)}` : "Nothing matches.";
    const focused = document.activeElement;
    this.back.disabled = page === 0;
    this.next.disabled = end === total;
    // A button that is switched off would take the keyboard's place with it.
    if (focused === this.next && this.next.disabled) this.back.focus();
    if (focused === this.back && this.back.disabled) this.next.focus();
    this.back.hidden = this.next.hidden = total <= this.size;
    this.draw(this.items.slice(first, end));
  }
}

/** Draw, and if that replaced the focused node, focus the new one with its `data-focus`, or else `fallback`. */
function keepingFocus(draw, fallback) {
  const focused = document.activeElement;
  draw();
  if (focused.isConnected) return;
  const successor = [...document.querySelectorAll("[data-focus]")].find((node) => node.dataset.focus === focused.dataset.focus);
  (successor ?? fallback).focus({ preventScroll: true });
}

/** A link to `href` that runs `act` in place of loading the page again, unless it is opened in a new tab. */
function pageLink(href, act, attributes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    act();
  };
  return el("a", { href, onclick, ...attributes }, children);
}

/** Call `redraw` whenever the node's width changes. */
function onWidthChange(node, redraw) {
  let width = node.clientWidth;
  new ResizeObserver(() => {
    if (node.clientWidth === width) return;
    width = node.clientWidth;
    // Redrawing may change the height, which an observer must not do within its own call.
    requestAnimationFrame(redraw);
  }).observe(node);
}
