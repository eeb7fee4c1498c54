// Draws each part of what the unit reports. Words are only ever set as text.

const MAX_LINES = 300;
const ADVICE = {
  IDLE: 'Say "Hello Robin", or click the screen to wake it.',
  LISTENING: "Speak now. It waits through your pauses.",
  PROCESSING: "Click the screen to take that back.",
  SPEAKING: "Click the screen to interrupt.",
};

const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Follows what is new, unless the reader has scrolled back.
function keepingUp(box, change) {
  const atEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 30;
  change();
  if (atEnd) box.scrollTop = box.scrollHeight;
}

function light(className, selector) {
  for (const old of $("diagram").querySelectorAll(`.${className}`)) old.classList.remove(className);
  for (const part of $("diagram").querySelectorAll(selector)) part.classList.add(className);
}

export function tell(problem) {
  $("problem").textContent = problem;
  $("problem").hidden = !problem;
}

export const panels = {
  problem: tell,

  runtime(name) {
    $("runtime").textContent = name;
  },

  screen(png) {
    $("screen").firstChild.src = `data:image/png;base64,${png}`;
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
    $("advice").textContent = ADVICE[state] ?? "The unit is restarting.";
  },

  transition({ from, to, reason }) {
    const arrow = `.arrow[data-from="${from}"][data-to="${to}"]:has([data-reason="${reason}"])`;
    light("taken", `${arrow}, :is(${arrow}, .note) [data-reason="${reason}"]`);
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

  turns(turns) {
    const bubbles = turns.flatMap((turn) =>
      ["heard", "said"].filter((who) => turn[who]).map((who) => element("p", who, turn[who])),
    );
    keepingUp($("turns"), () => $("turns").replaceChildren(...bubbles));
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
    keepingUp(box, () => {
      for (const { time, kind, text } of lines) {
        box.append(element("p", kind, element("time", "", time), element("span", "", text)));
      }
      while (box.childElementCount > MAX_LINES) box.firstChild.remove();
    });
  },

  violations(violations) {
    if (violations.length) tell(`The firmware misused the board: ${violations.join("; ")}`);
  },
};
