// Sends a message and follows its answer without leaving the page. Without this script the form still sends, and a
// reload shows the answer.

const POLL_MILLISECONDS = 600;
const turns = document.getElementById("turns");
const composer = document.querySelector(".composer");
let timer;
let sent = 0; // counts messages, so that a copy of the page from before the last one is dropped

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const isPending = (part) => "pending" in part.dataset;
const showLatest = () => turns.querySelector(".turn:last-of-type")?.scrollIntoView();

// Each [data-part] takes the place of its namesake. An untouched one stays, and keeps its selection and its open folds.
function update(page) {
  const latest = turns.querySelector(".turn:last-of-type");
  const isReadingLatest = !latest || latest.getBoundingClientRect().top < innerHeight;
  let hasMoved = false;
  for (const fresh of page.querySelectorAll("[data-part]")) {
    const part = document.getElementById(fresh.id);
    if (part?.textContent === fresh.textContent && isPending(part) === isPending(fresh)) continue;
    if (part) part.replaceWith(fresh);
    else turns.append(fresh);
    hasMoved ||= fresh.matches(".turn");
  }
  if (hasMoved && isReadingLatest) showLatest();
}

function follow() {
  clearTimeout(timer);
  if (!document.querySelector("[data-part][data-pending]")) return;
  const isAnswering = turns.querySelector("[data-pending]") && !document.hidden;
  timer = setTimeout(refresh, POLL_MILLISECONDS * (isAnswering ? 1 : 4));
}

async function refresh() {
  const before = sent;
  const from = turns.querySelector(".turn[data-pending], .turn:last-of-type")?.dataset.job ?? "";
  const response = await fetch(`${location.pathname}?from=${from}`).catch(() => null);
  if (response?.redirected || response?.status === 404) return location.reload(); // signed out, or deleted
  const page = response?.ok && (await parse(response).catch(() => null));
  if (page && before === sent) update(page);
  follow();
}

// As `is_accepted` in hns/manifest.py. It is done here so that the warning shows before the message can be sent.
function isAccepted(name, patterns) {
  const comparable = (text) => text.trim().toUpperCase().toLowerCase().normalize("NFC");
  const wild = { "*": ".*", "?": "." };
  const expression = (glob) => comparable(glob).replace(/[\\^$.*+?()[\]{}|]/g, (sign) => wild[sign] ?? `\\${sign}`);
  const accepted = new RegExp(`^(${patterns.map(expression).join("|")})$`, "su");
  const spellings = [comparable(name), comparable(name).replace(/( ?\(\d{1,3}\))+(?=\.[^.]*$)/, "")];
  return !/^(~\$|\._|\.~lock\.)/.test(name) && spellings.some((spelling) => accepted.test(spelling));
}

function enableComposer() {
  const { message, files } = composer.elements;
  const clear = document.getElementById("clear-files");
  const problems = document.getElementById("problems");

  function showFiles() {
    const chip = (file) => Object.assign(document.createElement("span"), { className: "file", textContent: file.name });
    document.getElementById("chosen-files").replaceChildren(...[...files.files].map(chip));
    clear.hidden = !files.files.length;
    for (const warning of composer.querySelectorAll("[data-accepts]")) {
      const taken = [...files.files].filter((file) => isAccepted(file.name, JSON.parse(warning.dataset.accepts)));
      warning.querySelector("b").textContent = taken.map((file) => file.name).join(", ");
      warning.hidden = !taken.length;
    }
  }

  function forgetFiles() {
    files.value = "";
    showFiles();
  }

  function complain(textContent) {
    problems.replaceChildren(Object.assign(document.createElement("p"), { className: "notice bad", textContent }));
  }

  // Whatever goes wrong, the text and the files stay in the form.
  async function send() {
    const text = message.value;
    const size = [...files.files].reduce((total, file) => total + file.size, 0);
    if (size > composer.dataset.maxBytes) return complain(composer.dataset.tooLarge);
    const response = await fetch(location.pathname, { method: "POST", body: new FormData(composer) });
    const page = await parse(response);
    if (!page.getElementById("turns")) return complain(composer.dataset.unsent);
    problems.replaceChildren(...(page.getElementById("problems")?.children ?? []));
    // With the same token, the same words sent again would pass for a double click.
    composer.elements.csrfmiddlewaretoken.value = page.querySelector("[name=csrfmiddlewaretoken]").value;
    if (!response.redirected) return;
    // The first try had arrived, though its answer did not. If it was refused, the text must not go.
    const repetition = page.querySelector(".messagelist .info");
    if (repetition) complain(repetition.textContent);
    sent += 1;
    history.replaceState(null, "", response.url);
    // The language button comes back to this page, which now has the conversation's address.
    for (const next of document.querySelectorAll("input[name=next]")) next.value = location.pathname;
    if (!repetition) {
      message.value = message.value.startsWith(text) ? message.value.slice(text.length) : message.value;
      forgetFiles();
    }
    document.getElementById("welcome")?.remove();
    update(page);
    showLatest();
    follow();
  }

  composer.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (composer.ariaBusy) return;
    composer.ariaBusy = "true";
    await send().catch(() => complain(composer.dataset.unsent));
    composer.ariaBusy = null;
    message.focus({ preventScroll: true });
  });

  // On a touch screen there is no Shift, so Enter keeps making a new line.
  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    composer.querySelector("#send button").click();
  });

  showFiles();
  files.addEventListener("change", showFiles);
  clear.addEventListener("click", () => {
    forgetFiles();
    message.focus();
  });

  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => holdsFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    files.files = event.dataTransfer.files;
    showFiles();
  });
}

if (composer) enableComposer();
showLatest();
follow();
