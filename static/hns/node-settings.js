{
  const form = document.getElementById("settings");

  // Once something is edited, the Save button stays in view.
  form.addEventListener("input", () => form.classList.add("edited"));
  if (form.elements.folder) offerFiles(form);
}

// A list of the chosen folder's accepted files takes the place of the box where the file's name is typed.
function offerFiles(form) {
  const { folder, source_file: typed } = form.elements;
  const picker = Object.assign(document.createElement("select"), { id: "file-picker", hidden: true });
  const status = Object.assign(document.createElement("p"), { className: "helptext", role: "status" });
  const [label] = typed.labels;
  typed.after(picker, status);

  const usePicker = (isUsed) => {
    [picker.hidden, typed.hidden] = [!isUsed, isUsed];
    label.htmlFor = (isUsed ? picker : typed).id;
  };

  const listFiles = async () => {
    const chosen = folder.value;
    for (const name of ["source_file", "max_age_seconds", "rest_minutes"]) {
      const field = form.elements[name]?.closest(".field");
      if (field) field.hidden = !chosen && !field.querySelector(".errorlist");
    }
    usePicker(false);
    if (!chosen) return;
    status.textContent = form.dataset.loading;
    const { files, message } = await fetch(form.dataset.files.replace(/0\/$/, `${chosen}/`))
      .then((response) => response.json())
      .catch(() => ({ files: [], message: form.dataset.notRead }));
    if (chosen !== folder.value) return;
    status.textContent = message;
    // The file in force stays on the list even when it has left the folder: saving must not drop it.
    const missing = typed.value && !files.some(({ path }) => path === typed.value) ? [new Option(typed.value, typed.value)] : [];
    picker.replaceChildren(new Option(form.dataset.choose, ""), ...missing, ...files.map(({ label, path }) => new Option(label, path)));
    picker.value = typed.value;
    usePicker(files.length > 0);
  };

  picker.addEventListener("change", () => (typed.value = picker.value));
  folder.addEventListener("change", () => {
    typed.value = "";
    listFiles();
  });
  listFiles();
}
