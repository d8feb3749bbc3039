// A [data-recalculated] form goes to the server at each change, and takes on the page that comes back: its lists, its
// faults and its answer. Without this script, each button sends the form and shows that page.

const form = document.querySelector("form[data-recalculated]");
const TYPING_PAUSE = 700;
const touched = new Set(); // the inputs that changed since the form was last sent
let queue = Promise.resolve(true);
let timer;
let unsent = 0;
let hasFailed = false;

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const isInput = (node) => node.matches("input, select, textarea");

// In place, so that the caret, an open list and a click under way all survive.
function patch(node, fresh, keepsValue) {
  if (node.nodeName !== fresh.nodeName || node.id !== fresh.id) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.data === fresh.data || (node.data = fresh.data));
  const { value, checked } = isInput(node) && node.name === fresh.name && keepsValue(node) ? node : fresh;
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !["open", "inert", "aria-busy"].includes(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const [children, freshChildren] = [[...node.childNodes], [...fresh.childNodes]];
  freshChildren.forEach((child, index) => (children[index] ? patch(children[index], child, keepsValue) : node.append(child)));
  children.slice(freshChildren.length).forEach((child) => child.remove());
  if (isInput(node) && node.value !== value) node.value = value;
  if (node.type === "checkbox") node.checked = checked;
}

async function exchange(button) {
  const token = form.elements.csrfmiddlewaretoken;
  // Signing in again has changed it.
  if (hasFailed) token.value = (await parse(await fetch(form.action))).querySelector(`[name=${token.name}]`).value;
  const body = new FormData(form);
  if (button) body.set(button.name, button.value);
  body.delete(token.name); // as a header, it does not make the same values pass for a double click
  touched.clear();
  const response = await fetch(form.action, { method: "POST", body, headers: { "X-CSRFToken": token.value } });
  const fresh = (await parse(response)).getElementById(form.id);
  if (!fresh) throw new Error(response.statusText);
  const isBeingTyped = (input) => input === document.activeElement && input.matches("[type=text], textarea");
  patch(form, fresh, (input) => touched.has(input) || (!form.inert && isBeingTyped(input)));
}

// One at a time, and with the form as it is when its turn comes. It tells whether the server has all that was typed.
function send(button) {
  clearTimeout(timer);
  unsent += 1;
  form.ariaBusy = "true";
  queue = queue.then(async () => {
    const isNeeded = button || touched.size || hasFailed;
    if (isNeeded) hasFailed = await exchange(button).then(() => false, () => true);
    document.getElementById("unsent").hidden = !hasFailed;
    if ((unsent -= 1) === 0) form.ariaBusy = null;
    return !hasFailed;
  });
  return queue;
}

function focusAfter({ name, value }) {
  const row = document.getElementById(form.dataset.focus);
  const verb = value.split(" ")[0];
  let target = form.querySelector("[autofocus]");
  if (name === "rows" && verb === "remove") target = form.elements.undo;
  else if (name === "rows" && verb === "add") target = row?.querySelector("input[type=text], select");
  else if (name === "rows") target = row?.querySelector(`[value^="${verb} "]:enabled`) ?? row?.querySelector("button:enabled");
  target?.focus({ preventScroll: verb === "remove" });
}

function insert(list, wasEntered) {
  const input = list.previousElementSibling;
  // Into an input that was never entered, a name goes at the end.
  const at = wasEntered ? [input.selectionStart, input.selectionEnd] : [input.value.length, input.value.length];
  input.setRangeText(list.value, ...at, "end");
  list.value = "";
  input.focus();
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

if (form) {
  const entered = new WeakSet();
  let isLeaving = false;

  form.addEventListener("focusin", ({ target }) => entered.add(target));

  form.addEventListener("input", ({ target }) => {
    if (target.matches("[data-inserts]")) return insert(target, entered.has(target.previousElementSibling));
    touched.add(target);
    clearTimeout(timer);
    timer = setTimeout(send, TYPING_PAUSE);
  });

  form.addEventListener("change", ({ target }) => target.name && send());

  form.addEventListener("submit", async (event) => {
    if (isLeaving) return void (isLeaving = false);
    event.preventDefault();
    const button = event.submitter;
    if ("leaves" in button.dataset) {
      if (!(await send())) return;
      // A form cannot be sent from within its own submit event.
      return void setTimeout(() => ((isLeaving = true), form.requestSubmit(button)));
    }
    // Rows are about to move, and a key pressed meanwhile would land in the wrong one.
    const order = { name: button.name, value: button.value };
    form.inert = order.name !== "do";
    await send(order);
    form.inert = false;
    focusAfter(order);
  });

  addEventListener("beforeunload", (event) => (touched.size || unsent || hasFailed) && event.preventDefault());
}
