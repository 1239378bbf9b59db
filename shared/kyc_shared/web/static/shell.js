// Behaviour that pages ask for with attributes. Every page also works without it.
//
//   data-key="n" or "g q"  a shortcut that clicks the element, or focuses a field; data-label names it
//   data-then="ID"         the field to focus after that shortcut
//   data-row               a row's link: j and k move between them, and a click on the row follows it
//   data-live[="URL"]      an element with an id, kept equal to its twin at the URL (default: this page)
//   data-every="SECONDS"   how often, if not every 4
//   data-submit            a field that submits its form when it changes
//   data-confirm="TEXT"    a form or button that asks first
//   data-opens="ID"        a button that opens a dialog
//   data-back              a button that goes back
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const TYPING = "textarea, select, input:not([type=radio], [type=checkbox])";
const shortcutsOn = () => localStorage.getItem("shortcuts") !== "off";

function moveRow(step) {
  const rows = all("[data-row]");
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}

let prefix = "";
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  if (key === "Escape" && target.matches(TYPING)) return target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches(TYPING)) return;
  if (document.querySelector("dialog[open]") || !(shortcutsOn() || key === "?")) return;
  const pressed = prefix + key;
  prefix = pressed === "g" ? "g " : "";
  if (pressed === "j" || pressed === "k") return moveRow(pressed === "j" ? 1 : -1);
  const element = all("[data-key]").find((each) => each.dataset.key === pressed);
  if (!element || event.repeat) return;
  event.preventDefault();
  element.focus();
  if (!element.matches(TYPING)) element.click();
  document.getElementById(element.dataset.then)?.focus();
});

function listShortcuts(dialog) {
  const make = (tag, ...children) => {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  };
  const label = (each) => each.dataset.label ?? each.textContent.trim();
  const entries = all("[data-key]").map((each) => [label(each), each.dataset.key]);
  if (all("[data-row]").length) entries.push(["Next row", "j"], ["Previous row", "k"]);
  entries.push(["Submit the form", "Ctrl Enter"], ["Leave a field", "Esc"]);
  const line = ([name, keys]) =>
    make("div", make("dt", name), make("dd", ...keys.split(" ").map((key) => make("kbd", key))));
  dialog.querySelector("dl").replaceChildren(...entries.map(line));
  dialog.querySelector("input").checked = shortcutsOn();
}

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) {
    const dialog = document.getElementById(opener.dataset.opens);
    if (dialog.id === "shortcuts") listShortcuts(dialog);
    dialog.showModal();
  } else if (target.closest("[data-back]")) {
    history.back();
  } else if (!target.closest("a, button, input, select, label, summary") && !String(getSelection())) {
    target.closest("tr")?.querySelector("[data-row]")?.click();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "shortcuts-on") localStorage.setItem("shortcuts", target.checked ? "on" : "off");
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

const DOUBLE_CLICK_MS = 1000;
const sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  const repeated = form.method === "post" && Date.now() - sentAt.get(form) < DOUBLE_CLICK_MS;
  if (repeated || (question && !confirm(question))) return event.preventDefault();
  sentAt.set(form, Date.now());
});

function update(region, fresh) {
  if (!fresh || fresh.hasAttribute("data-reload")) return location.reload();
  region.toggleAttribute("data-live-ended", !fresh.hasAttribute("data-live"));
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const typing = focused?.matches(TYPING) || all(TYPING, region).some((f) => f.value !== (f.defaultValue ?? f.value));
  if (typing || fresh.innerHTML === region.innerHTML) return;
  region.replaceChildren(...fresh.childNodes);
  const href = focused?.getAttribute("href");
  all("a", region).find((link) => link.getAttribute("href") === href)?.focus({ preventScroll: true });
}

async function refresh(address, regions) {
  const response = await fetch(address || location.href, { headers: { "X-Background": "1" } });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of regions) update(region, page.getElementById(region.id));
}

// Regions that come from one address share one request.
async function keepLive(regions, address) {
  while (regions.some((region) => !region.hasAttribute("data-live-ended"))) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * (regions[0].dataset.every ?? 4)));
    if (document.hidden) continue;
    const reached = await refresh(address, regions).then(() => true, () => false);
    document.getElementById("offline")?.toggleAttribute("hidden", reached);
  }
}

const live = all("[data-live]");
for (const address of new Set(live.map((region) => region.dataset.live))) {
  keepLive(live.filter((region) => region.dataset.live === address), address);
}
