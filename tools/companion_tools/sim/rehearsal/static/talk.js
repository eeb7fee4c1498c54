// Joins the page's controls and panels to the virtual unit.

import { advice, whyNoMicrophone } from "./advice.js";
import { panels, tell } from "./panels.js";
import { $ } from "./parts.js";
import { Microphone, Speaker } from "./sound.js";

const REPLACED = 4409;

const socket = new WebSocket(`ws://${location.host}/hardware${location.search}`);
const known = {};
const speaker = new Speaker(advise);
let microphone = null;
let opening = false;

function send(message) {
  if (socket.readyState !== WebSocket.OPEN) return;
  socket.send(message instanceof Int16Array ? message : JSON.stringify(message));
}

function advise() {
  if (!("state" in known)) return;
  const next = advice(known, { hearing: Boolean(microphone), silent: speaker.silent });
  if ($("advice").textContent !== next) $("advice").textContent = next;
  $("sound").hidden = !(speaker.silent && known.state === "SPEAKING");
}

socket.binaryType = "arraybuffer";
socket.onmessage = ({ data }) => {
  if (data instanceof ArrayBuffer) return speaker.play(new Int16Array(data));
  const changes = JSON.parse(data);
  Object.assign(known, changes);
  for (const [name, value] of Object.entries(changes)) panels[name]?.(value);
  advise();
};
socket.onclose = ({ code }) => {
  stopMicrophone();
  document.body.classList.add("stopped");
  for (const control of document.querySelectorAll("button, input")) control.disabled = true;
  $("link").textContent = "stopped";
  tell(
    code === REPLACED
      ? "The unit is now in another tab. Reload this one to bring it back."
      : "The unit has stopped. Run “companion talk” again, and open the address that it prints.",
  );
};

function hear(samples) {
  // The laptop plays a reply later than the unit does, so the unit would hear its end and answer
  // itself. A board that listens while it plays relies on the browser's echo canceller instead.
  if (speaker.sounding && !known.duplex) samples.fill(0);
  const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
  $("level").style.scale = `${Math.sqrt(peak / 32768).toFixed(1)} 1`;
  send(samples);
}

function showMicrophone() {
  $("microphone").classList.toggle("first", !microphone);
  $("microphone").firstChild.textContent = microphone ? "Stop using my microphone" : "Use my microphone";
  advise();
}

async function startMicrophone() {
  if (opening) return;
  opening = true;
  try {
    microphone = await Microphone.open();
    microphone.onsamples = hear;
    microphone.onlost = () => {
      stopMicrophone();
      tell("The microphone was unplugged or taken away. Turn it on again, or type instead.");
    };
    tell("");
  } catch (error) {
    tell(whyNoMicrophone(error));
  }
  opening = false;
  showMicrophone();
}

function stopMicrophone() {
  microphone?.close();
  microphone = null;
  showMicrophone();
}

// Whatever is done next outdates the last complaint.
function act(message) {
  tell("");
  send(message);
}

function tapWherePointed({ clientX, clientY }) {
  const box = $("screen").getBoundingClientRect();
  const pixel = (part, pixels) => Math.max(0, Math.min(pixels - 1, Math.floor(part * pixels)));
  const x = pixel((clientX - box.left) / box.width, 320);
  act({ do: "tap", x, y: pixel((clientY - box.top) / box.height, 240) });
}

function noteTyping() {
  send({ do: "typing", now: $("typing").sentence.value !== "" });
}

for (const type of ["click", "keydown"]) addEventListener(type, () => speaker.wake());

$("microphone").onclick = () => (microphone ? stopMicrophone() : startMicrophone());
$("hand").onclick = () => act({ do: "hand" });
$("network").onclick = () => act({ do: "network", up: !known.network });
$("check-in").onclick = () => act({ do: "check_in" });
$("remind").onclick = () => act({ do: "remind" });
$("forget").onclick = () => act({ do: "forget" });
$("password").onclick = () => act({ do: "change_password" });
$("scan").onclick = () => act({ do: "scan" });
$("buttons").onclick = ({ target: { dataset } }) => act({ do: "tap", x: +dataset.x, y: +dataset.y });
$("screen").onclick = (event) => {
  if (event.detail) tapWherePointed(event);
  else act({ do: "plain_tap" }); // a key was pressed
};
$("typing").oninput = noteTyping;
$("typing").onsubmit = (event) => {
  event.preventDefault();
  act({ do: "say", text: event.target.sentence.value });
  event.target.reset();
  noteTyping();
};
