// Adds dropping, and the progress of the sending, to a form that also works as it is.

for (const form of document.querySelectorAll("[data-drop-zone]")) {
  const [zone, input, alert, progress, button] = [".drop-zone", "[type=file]", "[role=alert]", "progress", "button"].map(
    (selector) => form.querySelector(selector),
  );

  const say = (message = "") => {
    alert.textContent = message;
    alert.hidden = !message;
  };
  const setSending = (isSending) => {
    progress.hidden = !isSending;
    button.disabled = isSending;
  };
  const fail = (message) => {
    setSending(false);
    say(message);
  };

  // The whole page takes the drop: a near miss would otherwise make the browser leave, and open the file.
  const withFiles = (handle) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    handle?.(event.dataTransfer.files);
  };
  document.addEventListener("dragover", withFiles());
  document.addEventListener("dragleave", withFiles());
  document.addEventListener("drop", withFiles((files) => {
    if (files.length > 1 && !input.multiple) return say(form.dataset.oneFile);
    input.files = files;
    say();
    button.focus();
  }));
  input.addEventListener("change", () => say());
  addEventListener("pageshow", () => setSending(false));

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if ([...input.files].some(({ size }) => size > Number(form.dataset.maxBytes))) return say(form.dataset.tooLarge);
    const request = new XMLHttpRequest(); // fetch() does not tell how much has been sent
    request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    request.responseType = "document";
    request.onload = () => {
      if (request.status !== 200) return fail(form.dataset.notSent);
      // This answer has used up the refusal's message, which a new load of the page would no longer show.
      const refusal = request.response?.querySelector(".messagelist .error");
      if (refusal) fail(refusal.textContent);
      else location.assign(request.responseURL);
    };
    request.onerror = () => fail(form.dataset.notSent);
    request.open("POST", form.action);
    request.send(new FormData(form));
    say();
    setSending(true);
  });
}
