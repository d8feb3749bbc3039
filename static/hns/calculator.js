// Tries a calculator as its cells are clicked and its values typed. Without this script, each button reloads the page.

const form = document.getElementById("calculator");
let waiting = Promise.resolve();
let typing;
let turn = 0;

async function ask(button) {
  const body = new FormData(form);
  if (button?.name) body.set(button.name, button.value);
  body.set("turn", ++turn); // the same values sent twice are no repetition here
  form.ariaBusy = "true";
  const response = await fetch(location.href, { method: "POST", body });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(form.id);
  if (!fresh) throw new Error(response.statusText);
  return fresh;
}

// While values are typed, only what they change is replaced.
function showTrial(fresh) {
  for (const part of form.querySelectorAll("[data-tried]")) {
    const other = fresh.ownerDocument.getElementById(part.id);
    if (other) part.replaceWith(other);
  }
}

function redraw(fresh, button) {
  const focused = document.activeElement.id;
  const { scrollTop, scrollLeft } = document.getElementById("sheet");
  const open = [...form.querySelectorAll("details[open]")].map((fold) => fold.id);
  form.replaceChildren(...fresh.childNodes);
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (!["open", "scroll"].includes(button?.name)) document.getElementById("sheet").scrollTo(scrollLeft, scrollTop);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

// One at a time, since each starts from the choice that the one before left in the page.
function send(show, button) {
  waiting = waiting
    .then(() => ask(button))
    .then((fresh) => show(fresh, button))
    .catch(() => HTMLFormElement.prototype.submit.call(form)) // the server's own page will say what is wrong
    .finally(() => (form.ariaBusy = null));
}

form.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (button && "leaves" in button.dataset && !form.ariaBusy) return;
  event.preventDefault();
  if (button && "leaves" in button.dataset) waiting.then(() => form.requestSubmit(form.elements[button.name]));
  else send(redraw, button);
});

form.addEventListener("input", ({ target }) => {
  if ("redraws" in target.dataset) send(redraw);
  if (!("try" in target.dataset)) return;
  clearTimeout(typing);
  typing = setTimeout(() => send(showTrial), 250);
});
