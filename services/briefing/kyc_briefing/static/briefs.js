// Shows a figure's source, or a search's results, beside the brief. Without this, each is a page.
"use strict";

{
  let latest = 0;

  const centre = (panel) => {
    const [found, source] = [panel.querySelector(".found"), panel.querySelector(".source")];
    if (!found) return;
    const [inner, outer] = [found.getBoundingClientRect(), source.getBoundingClientRect()];
    source.scrollTop += inner.top - outer.top - outer.height / 2;
    source.scrollLeft += Math.max(0, inner.right - outer.right + 24);
  };

  const show = async (address) => {
    const mine = ++latest;
    const response = await fetch(address).catch(() => null);
    const text = response?.ok ? await response.text() : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("panel");
    if (mine !== latest) return;
    if (!fresh) return window.open(address); // says what is wrong, and leaves an edit in place
    const panel = document.getElementById("panel");
    panel.replaceChildren(...fresh.childNodes);
    panel.hidden = panel.querySelector("[data-close]").hidden = false;
    panel.closest("aside")?.scrollTo(0, 0);
    centre(panel);
  };

  document.addEventListener("click", (event) => {
    if (event.target.closest("[data-close]")) document.getElementById("panel").hidden = true;
    const link = event.target.closest("a.figure");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    document.querySelector("a.figure[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    show(link.href);
  });

  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-panel]")) return;
    event.preventDefault();
    show(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`);
  });

  centre(document);
}
