// Every page works without this. It keeps a live page fresh, and typing from being lost.

const REFRESH_MS = 10_000;

function keepLive(main, banner) {
  let freshAt = new Date();
  let held = null; // a newer page, which waits until no button is being aimed at
  const announce = (words) => ([banner.textContent, banner.hidden] = [words, !words]);
  const complain = (cause) => announce(`Not live: ${cause}. This is how things stood at ${freshAt.toLocaleTimeString()}.`);
  let asked = 0; // counts requests, so that a slow answer does not replace a newer one
  function show(pressed) {
    if (!held) return;
    const fresh = held.querySelector("main");
    if ("final" in fresh.dataset) {
      // What the page was about is over, so there is nothing more to fetch.
      main.replaceChildren(...fresh.children);
      [main.dataset.final, held] = ["", null];
      return announce("");
    }
    if (pressed !== true && isAiming(main)) {
      const news = newsIn(fresh).filter((one) => !newsIn(main).includes(one));
      const advice = "To see it, answer the question or move the pointer off the button.";
      if (news.length) announce(`New: ${news.join("; ")}. ${advice}`);
      else if (new Date() - freshAt > 3 * REFRESH_MS) complain("it keeps still while you point at a button");
      return;
    }
    for (const one of main.querySelectorAll("details[id]")) held.getElementById(one.id)?.toggleAttribute("open", one.open);
    replaceChanged(main, fresh);
    [freshAt, held] = [new Date(), null];
    announce("");
  }
  // Fetch the page again, or send one of its forms and take the page that comes back.
  async function refresh(form) {
    if ("final" in main.dataset) return;
    const [mine, sending] = [++asked, form ? { method: "POST", body: form } : {}];
    const failed = (cause) => complain(form ? `your answer may not have been taken, as ${cause}` : cause);
    try {
      const reply = await fetch(location.href, { ...sending, signal: AbortSignal.timeout(REFRESH_MS) });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (mine !== asked && !form) return;
      held = page.querySelector("main[data-live], main[data-final]") && page;
      if (held) document.title = page.title;
      else failed(reply.redirected ? "your session has ended, so reload and log in" : "the gateway cannot make it");
    } catch {
      held = null;
      failed("the gateway cannot be reached");
    }
    show(Boolean(form));
  }
  // Leaving the page would end what a busy part is doing, such as a talk.
  main.addEventListener("submit", (event) => {
    if (!main.querySelector("[data-busy]")) return;
    event.preventDefault();
    refresh(new URLSearchParams(new FormData(event.target, event.submitter)));
  });
  document.addEventListener("pointerover", show);
  main.addEventListener("toggle", show, true);
  setInterval(() => refresh(), REFRESH_MS);
  // A phone stops timers while it is in a pocket.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden || "final" in main.dataset) return;
    if (new Date() - freshAt > 3 * REFRESH_MS) complain("it is catching up");
    refresh();
  });
}

// On a touch screen, what was last tapped stays hovered.
const isAiming = (main) => main.querySelector(matchMedia("(hover: hover)").matches ? ":popover-open, button:hover:not([data-still] *)" : ":popover-open");
const newsIn = (main) => [...main.querySelectorAll("[data-news]")].map((call) => call.dataset.news);

// Part by part, so that the focus stays where nothing has changed.
function replaceChanged(main, fresh) {
  const [before, after] = [[...main.children], [...fresh.children]];
  if (before.length !== after.length) main.replaceChildren(...after);
  else before.forEach((part, at) => "still" in part.dataset || part.isEqualNode(after[at]) || part.replaceWith(after[at]));
}

// A draft is what differs from the page as it was served. It lasts as long as the tab.
function keepDraft(form) {
  const key = `${document.body.dataset.operator} ${address.get("to")} ${form.getAttribute("action")}`;
  const fields = [...form.elements].filter((field) => field.name && !field.matches("[type=hidden], [type=file], [data-no-draft]"));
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
