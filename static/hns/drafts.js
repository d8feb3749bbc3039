// A link that leaves the draft's page keeps what was typed there: the form is sent, and names where to go next.
const form = document.querySelector("form[data-keeps-typing]");
let isChanged = false;
form.addEventListener("input", () => (isChanged = true));
document.querySelector("main").addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!isChanged || !link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  form.elements.next.value = link.getAttribute("href");
  form.requestSubmit();
});
// The browser's Back button may bring the page back as it was left.
addEventListener("pageshow", () => (form.elements.next.value = ""));
