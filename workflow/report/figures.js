// A modal dialog gives the focus back to its opener by itself.
const larger = document.getElementById("larger");
for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    const downloads = button.closest("figure").querySelector(".downloads").cloneNode(true);
    larger.querySelector("span").replaceChildren(downloads);
    larger.querySelector(".scrolls").replaceChildren(button.firstChild.cloneNode());
    larger.showModal();
  });
}
larger.addEventListener("click", ({ target }) => target === larger && larger.close());
