// The case page's behaviour. Without it, all but the drafted brief still works.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// data-swap="ID": send the form, and replace that element alone, so that a half-written
// justification survives a note or a renewed claim.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.swap) return;
  event.preventDefault();
  if (form.inert) return;
  const body = new URLSearchParams(new FormData(form));
  form.inert = true;
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  const fresh = response?.ok && page.getElementById(form.dataset.swap);
  form.inert = false;
  if (fresh) return document.getElementById(fresh.id).replaceWith(fresh);
  const cause = page.querySelector("[role=alert]")?.textContent ?? "It was not sent. Try again.";
  form.querySelector(".error")?.remove();
  form.append(element("p", { className: "error", role: "alert" }, cause));
});

const verdicts = [...document.querySelectorAll("[data-verdict]")];
const unanswered = () => verdicts.filter((group) => !group.querySelector(":checked"));

function countVerdicts() {
  const count = document.querySelector("[data-verdict-count]");
  if (count) count.textContent = `Verdicts: ${verdicts.length - unanswered().length} of ${verdicts.length} hits`;
}
document.addEventListener("change", countVerdicts);
countVerdicts();

document.addEventListener("click", (event) => {
  const { marks } = event.target.dataset;
  const zoom = event.target.closest("[data-zoom]");
  if (marks) {
    const radio = unanswered()[0]?.querySelector(`[value=${marks}]`);
    radio?.click();
    radio?.focus();
  } else if (zoom && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const dialog = document.getElementById("zoom");
    const picture = element("div", {}, ...zoom.cloneNode(true).children);
    dialog.querySelector("h2").textContent = picture.firstChild.alt;
    dialog.querySelector("a").href = zoom.href;
    dialog.replaceChildren(dialog.firstElementChild, picture);
    dialog.showModal();
  }
});

// An upload that is not a picture, such as a PDF, is left to its link under "Originals".
for (const image of document.querySelectorAll(".pictures img")) {
  image.decode().catch(() => image.closest("figure").remove());
}

for (const panel of document.querySelectorAll("[data-draft]")) {
  const source = new EventSource(panel.dataset.draft);
  const finish = (text) => {
    source.close();
    panel.querySelector(".hint").textContent = text;
  };
  const failed = "The draft could not be finished. Nothing depends on it.";
  source.addEventListener("point", ({ data }) => {
    const { text, cites } = JSON.parse(data);
    const link = (key) => element("a", { className: "badge", href: `#${key}` }, key.replaceAll("_", " "));
    panel.querySelector("ul").append(element("li", {}, text, ...cites.map(link)));
  });
  source.addEventListener("end", ({ data }) => {
    const { status, model, prompt_version } = JSON.parse(data);
    panel.hidden = status === "none";
    finish(status === "done" ? `${model} · prompt ${prompt_version}` : failed);
  });
  source.addEventListener("error", () => finish(failed));
}
