// Every page works without this. It keeps a live page fresh, and typing from being lost.

const REFRESH_MS = 10_000;

function keepLive(main, banner) {
  let freshAt = new Date();
  const complain = (cause) => {
    banner.textContent = `Not live: ${cause}. This is how things stood at ${freshAt.toLocaleTimeString()}.`;
    banner.hidden = false;
  };
  async function refresh() {
    try {
      const reply = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_MS) });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.querySelector("main[data-live]");
      if (!fresh) {
        complain(reply.redirected ? "your session has ended, so reload and log in" : "the gateway cannot make it");
        return;
      }
      for (const open of main.querySelectorAll("details[id][open]")) page.getElementById(open.id)?.setAttribute("open", "");
      replaceChanged(main, fresh);
      [freshAt, banner.hidden, document.title] = [new Date(), true, page.title];
    } catch {
      complain("the gateway cannot be reached");
    }
  }
  setInterval(refresh, REFRESH_MS);
  // A phone stops timers while it is in a pocket.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    if (new Date() - freshAt > 3 * REFRESH_MS) complain("it is catching up");
    refresh();
  });
}

// Part by part, so that the focus stays where nothing has changed.
function replaceChanged(main, fresh) {
  const [before, after] = [[...main.children], [...fresh.children]];
  if (before.length !== after.length) main.replaceChildren(...after);
  else before.forEach((part, at) => part.isEqualNode(after[at]) || part.replaceWith(after[at]));
}

// A draft is what differs from the page as it was served. It lasts as long as the tab.
function keepDraft(form) {
  const key = `${document.body.dataset.operator} ${form.getAttribute("action")}`;
  const fields = [...form.elements].filter((field) => field.name && !field.matches("[type=hidden], [type=file], [data-secret]"));
  const typed = (field) => (field.type === "checkbox" ? field.checked : field.value);
  const was = (field) => form.elements[`was_${field.name}`];
  const place = (field) => (field.type === "checkbox" ? `${field.name} ${field.value}` : field.name);
  const refused = form.dataset.outcome === "refused";
  const served = fields.map((field) => (refused ? was(field)?.value : typed(field)));

  function save() {
    const changed = fields.filter((field, at) => typed(field) !== served[at]);
    const draft = changed.map((field) => [place(field), [typed(field), was(field)?.value]]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(draft)));
  }
  const draft = form.dataset.outcome ? {} : JSON.parse(sessionStorage.getItem(key) ?? "{}");
  for (const field of fields.filter((field) => place(field) in draft)) {
    const [value, wasValue] = draft[place(field)];
    field[field.type === "checkbox" ? "checked" : "value"] = value;
    if (was(field)) was(field).value = wasValue;
    form.querySelector(".unsaved").hidden = false;
  }
  save();
  form.addEventListener("input", save);
  form.addEventListener("submit", () => sessionStorage.setItem("sent", key));
}

const live = document.querySelector("main[data-live]");
if (live) keepLive(live, document.getElementById("stale"));
const address = new URLSearchParams(location.search);
if (address.has("done")) {
  // The form that was saved may be on another page than this.
  if (sessionStorage.getItem("sent")?.endsWith(`#${address.get("form")}`)) sessionStorage.removeItem(sessionStorage.getItem("sent"));
  // Or a reload would say "Saved" again, and drop what has been typed since.
  history.replaceState(null, "", location.pathname + location.hash);
}
document.querySelectorAll("form[data-outcome]").forEach(keepDraft);
document.querySelector(".bar form")?.addEventListener("submit", () => sessionStorage.clear());
// The second half of a double click may land on a button that has only just appeared.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());
