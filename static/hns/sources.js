// A source shows its rows over the page. Without this script, or if they cannot be fetched, the link opens their own page.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-cited-rows]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const page = await fetch(link.href).then((response) => response.text()).catch(() => "");
  link.ariaBusy = null;
  const rows = new DOMParser().parseFromString(page, "text/html").getElementById("cited-rows");
  if (!rows) return location.assign(link.href);
  const dialog = Object.assign(document.createElement("dialog"), { className: "cited", closedBy: "any" });
  dialog.setAttribute("aria-labelledby", "cited-title");
  dialog.addEventListener("close", () => dialog.remove());
  dialog.append(rows);
  document.body.append(dialog);
  dialog.showModal();
});
