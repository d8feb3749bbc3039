// A button with data-copy copies the element that its value selects or, without a value, the one before it.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = button.dataset.copy ? document.querySelector(button.dataset.copy) : button.previousElementSibling;
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
  } else {
    // Browsers keep the clipboard's API from pages served over plain HTTP.
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    if (!document.execCommand("copy")) return;
  }
  button.dataset.label ??= button.textContent;
  button.textContent = button.dataset.copied ?? "✓";
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
});

// A form is not sent again while its answer is awaited: the browser would drop that answer, which may hold a new key.
// One with data-busy starts slow work, and says so on its button.
document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  const label = button?.textContent;
  const setBusy = (isBusy) => {
    form.ariaBusy = isBusy ? "true" : null;
    if (form.dataset.busy && button) button.textContent = isBusy ? form.dataset.busy : label;
  };
  setBusy(true);
  addEventListener("pagehide", () => setBusy(false), { once: true });
  // The browser stays on the page if it is told to stop. Past a double click, the server knows a repetition.
  if (!form.dataset.busy) setTimeout(() => setBusy(false), 5000);
});

// The search field of a long checklist hides the boxes whose label does not match. Ticked ones are still sent.
document.addEventListener("input", ({ target: search }) => {
  if (!search.matches(".checklist > input")) return;
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  for (const label of search.parentElement.querySelectorAll("label")) {
    label.parentElement.hidden = !fold(label.textContent).includes(fold(search.value));
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".checklist > input")) event.preventDefault();
});

// A list's filter closes at a click elsewhere.
document.addEventListener("click", ({ target }) => {
  const open = document.querySelector(".filters > [open]");
  if (open && !open.contains(target)) open.open = false;
});
