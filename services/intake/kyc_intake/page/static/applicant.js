// Steps, camera buttons and sending with progress. Without this the form is one long page.
"use strict";

function enhance(form) {
  const within = (root, selector) => [...root.querySelectorAll(selector)];
  const steps = within(form, "[data-step]");
  const button = form.querySelector(".primary");
  const back = form.querySelector("[data-step-back]");
  const bar = form.querySelector("progress");
  let current = 0;

  function say(id, text) {
    const place = document.getElementById(id);
    place.textContent = text;
    place.hidden = !text;
    for (const input of within(form, `[aria-describedby="${id}"]`)) {
      input.setAttribute("aria-invalid", String(Boolean(text)));
    }
  }

  function summarise() {
    const shown = (name) => {
      const input = form.elements[name];
      return input.value && (input.selectedOptions?.[0].text ?? input.value.trim());
    };
    for (const line of within(form, "[data-of]")) {
      line.textContent = line.dataset.of.split(" ").map(shown).filter(Boolean).join(line.dataset.between ?? " ");
    }
  }

  function show(step) {
    current = step;
    steps.forEach((section, n) => (section.hidden = n !== step));
    within(document, ".stepper li").forEach((item, n) => {
      item.classList.toggle("done", n < step);
      item.ariaCurrent = n === step ? "step" : null;
    });
    document.querySelector("[data-intro]").hidden = step > 0;
    back.hidden = step === 0;
    button.textContent = step < steps.length - 1 ? "Continue" : button.dataset.label;
    summarise();
  }

  // Each step is an entry in the history, so that the phone's back button loses nothing.
  function go(step) {
    history.pushState(step, "");
    show(step);
    steps[step].querySelector("h2").focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function goToFirstFault() {
    const input = form.querySelector('[aria-invalid="true"]');
    if (!input) return;
    const step = steps.findIndex((section) => section.contains(input));
    if (step >= 0 && step !== current) go(step);
    (input.type === "file" ? input.parentElement.querySelector("button") : input).focus();
  }

  function isComplete() {
    const inputs = within(steps[current] ?? form, "input, select");
    const faulty = inputs.filter((input) => !input.validity.valid);
    for (const input of inputs) say(input.getAttribute("aria-describedby"), "");
    for (const input of faulty) {
      say(input.getAttribute("aria-describedby"), input.dataset.ask ?? input.validationMessage);
    }
    if (faulty.length) goToFirstFault();
    return !faulty.length;
  }

  function send() {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("X-Background", "1");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.onloadend = () => {
      if (request.status === 204) return location.replace(form.dataset.home);
      button.disabled = false;
      bar.hidden = true;
      const faults = request.response?.errors ?? [];
      const unsent = "That did not go through. Check your connection, and send it again.";
      if (!faults.length) say("form-error", request.response?.detail ?? unsent);
      for (const { field, detail } of faults) say(`${field}-error`, detail);
      goToFirstFault();
    };
    button.disabled = true;
    bar.hidden = false;
    request.send(new FormData(form));
  }

  function enhanceUpload(upload) {
    const input = upload.querySelector("input");
    const preview = upload.querySelector("img");
    const accept = input.accept;
    input.hidden = true;
    for (const opener of within(upload, "[data-camera]")) {
      opener.addEventListener("click", () => {
        const camera = opener.dataset.camera;
        input.accept = camera ? "image/*" : accept;
        if (camera) input.setAttribute("capture", camera);
        else input.removeAttribute("capture");
        input.click();
      });
    }
    preview.onload = () => (preview.hidden = false);
    input.addEventListener("change", () => {
      const limit = Number(input.dataset.maxBytes);
      if (input.files[0]?.size > limit) {
        input.value = "";
        say(`${input.name}-error`, `That file is too large. Choose one of at most ${limit / 2 ** 20} MB.`);
      }
      const file = input.files[0];
      upload.classList.toggle("filled", Boolean(file));
      upload.querySelector(".chosen").textContent = file ? `Added: ${file.name}` : "";
      preview.hidden = true;
      URL.revokeObjectURL(preview.src);
      if (file?.type.startsWith("image/")) preview.src = URL.createObjectURL(file);
    });
  }

  form.noValidate = true;
  within(document, "[data-needs-script]").forEach((each) => (each.hidden = false));
  within(form, ".upload").forEach(enhanceUpload);
  form.addEventListener("input", ({ target }) => say(target.getAttribute("aria-describedby"), ""));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    say("form-error", "");
    if (button.disabled || !isComplete()) return;
    if (current < steps.length - 1) go(current + 1);
    else send();
  });
  if (steps.length) {
    back.addEventListener("click", () => go(current - 1));
    addEventListener("popstate", ({ state }) => show(state ?? 0));
    history.replaceState(0, "");
    show(0);
  }
}

document.querySelectorAll("form[data-home]").forEach(enhance);
