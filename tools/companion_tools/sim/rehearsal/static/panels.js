// Draws each part of what the unit and its gateway report.

import { $, element, fill, keepUp, say } from "./parts.js";

const MAX_LINES = 300;
const FULL_BACKLIGHT = 7; // the highest of its nine levels that the firmware uses
const ANSWER_LINK = /(http:\/\/localhost:\d+\/a\/[\w-]+)$/;

for (const box of document.querySelectorAll(".scrolls")) keepUp(box);

function reveal(selector) {
  for (const part of document.querySelectorAll(selector)) part.hidden = false;
}

function bubble({ who, text, note }) {
  const speaker = element("span", "unseen", who === "unit" ? "The unit: " : "You: ");
  const words = element("p", who === "unit" ? "said" : "heard", text);
  return element("div", who, speaker, words, note && element("small", "", note));
}

function message({ to, at, text }) {
  const [words, href] = text.split(ANSWER_LINK);
  const link = href && Object.assign(element("a", "", href), { href, target: "_blank" });
  const heading = element("h4", "", `To ${to}`, element("time", "", at));
  return element("article", "", heading, element("p", "", words, link ?? ""));
}

function screenButton({ label, box: [x, y, width, height] }) {
  const button = element("button", "");
  button.setAttribute("aria-label", label);
  Object.assign(button.dataset, { x: x + (width >> 1), y: y + (height >> 1) });
  Object.assign(button.style, {
    left: `${x / 3.2}%`,
    top: `${y / 2.4}%`,
    width: `${width / 3.2}%`,
    height: `${height / 2.4}%`,
  });
  return button;
}

function light(className, selector) {
  for (const old of $("diagram").querySelectorAll(`.${className}`)) old.classList.remove(className);
  for (const part of $("diagram").querySelectorAll(selector)) part.classList.add(className);
}

export const tell = (problem) => say("problem", problem);

export const panels = {
  problem: tell,

  runtime(name) {
    $("runtime").textContent = name;
  },

  screen(png) {
    $("screen").firstChild.src = `data:image/png;base64,${png}`;
  },

  backlight(level) {
    $("screen").firstChild.style.filter = `brightness(${Math.sqrt(level / FULL_BACKLIGHT).toFixed(2)})`;
    $("screen").title = `The backlight is at level ${level} of 9`;
  },

  words(words) {
    $("words").textContent = words;
  },

  buttons(buttons) {
    const focused = $("buttons").contains(document.activeElement);
    fill($("buttons"), buttons.map(screenButton));
    if (focused && !$("buttons").contains(document.activeElement)) $("screen").focus({ preventScroll: true });
  },

  ring(leds) {
    const drawn = leds.map((rgb, index) => {
      // A dim LED is bright to the eye, so it is drawn at full brightness and a little pale.
      const most = Math.max(...rgb);
      const led = element("i", most ? "on" : "");
      led.style.rotate = `${(index + 0.5) / leds.length}turn`;
      if (most) led.style.color = `rgb(${rgb.map((part) => 70 + 185 * (part / most))})`;
      return led;
    });
    $("ring").replaceChildren(...drawn);
    $("ring").style.color = drawn[0]?.style.color || "transparent";
  },

  state(state) {
    light("lit", `.node[data-state="${state}"]`);
  },

  transition({ reason }) {
    light("taken", `.arrow:has([data-reason="${reason}"]), [data-reason="${reason}"]`);
  },

  online(online) {
    $("link").textContent = $("link").className = online ? "online" : "offline";
  },

  network(up) {
    $("network").textContent = up ? "Cut the network" : "Restore the network";
  },

  steps(steps) {
    $("steps").replaceChildren(...steps.map(({ id, mark }) => element("li", mark, id)));
  },

  lines(lines) {
    fill($("turns"), lines.map(bubble));
  },

  waiting(sentences) {
    fill($("sentences"), sentences.map(bubble));
    $("waiting").hidden = !sentences.length;
  },

  resident(name) {
    if (!name) return; // the plan has an audience, so nobody lives here
    $("resident").textContent = `: you are ${name}`;
    reveal(".own");
  },

  joined({ site, unit }) {
    $("site").textContent = site;
    $("unit-id").textContent = unit;
    reveal(".joined");
  },

  unreachable(why) {
    say("unreachable", why && `The unit ${why}.`);
  },

  wifi(wifi) {
    const { name = "", password = "", code = false, page = "" } = wifi ?? {};
    $("wifi").hidden = !wifi;
    $("wifi-name").textContent = name;
    $("wifi-password").textContent = password;
    const next = "When the unit offers “Set up Wi-Fi”, in about 20 seconds, press that on its screen.";
    say("wifi-next", code || page ? "" : next);
    $("scan").hidden = !code || Boolean(page);
    if ($("phone").hidden && page) $("phone").src = page;
    if (!$("phone").hidden && !page) $("phone").src = "about:blank";
    $("phone").hidden = !page;
  },

  messages(messages) {
    fill($("messages"), messages.map(message));
  },

  due(things) {
    const when = "It begins once the unit is at rest, online and not muted";
    const help = things.includes("check-in") ? ", and no call for help is open" : "";
    say("due", things.length ? `A ${things.join(" and a ")} is due. ${when}${help}.` : "");
  },

  dropped(counts) {
    const rows = Object.entries(counts).flatMap(([kind, states]) =>
      Object.entries(states).map(([state, count]) =>
        element("p", "", `${kind} in ${state} `, element("b", "", count.toLocaleString("en"))),
      ),
    );
    $("dropped").replaceChildren(...rows);
  },

  trace(lines) {
    const box = $("trace");
    for (const { time, kind, text } of lines) {
      box.append(element("p", kind, element("time", "", time), element("span", "", text)));
    }
    while (box.childElementCount > MAX_LINES) box.firstChild.remove();
  },

  violations(violations) {
    if (violations.length) tell(`The firmware misused the board: ${violations.join("; ")}`);
  },

  exceptions(tracebacks) {
    if (tracebacks.length) tell(`The firmware raised an exception:\n${tracebacks.at(-1)}`);
  },
};
