// "Talk to Ada": push-to-talk with a resident's unit. docs/talking.md lists the messages.

import { Microphone, Speaker } from "./sound.js";

const HERE_EVERY_MS = 2000;
const SILENT_MS = 8000; // the gateway speaks up twice a second
const LET_GO_MS = 150; // the end of the last word is still on its way from the microphone
const MAX_BACKLOG_S = 1; // of sound after a stall, each way. Later than that, it is dropped
const BYTES_A_SECOND = 32_000;

const part = (name) => document.getElementById(`talk-${name}`);
const control = document.getElementById("talk");
const words = control.dataset;
let talk = null;

function show(state, news) {
  if (part("news").textContent !== news) part("news").textContent = news;
  part("news").hidden = !news;
  part("begin").hidden = state !== "ended";
  part("end").hidden = state === "ended";
  part("hold").hidden = state !== "connected";
  control.toggleAttribute("data-busy", state !== "ended"); // so that an answer does not reload the page
}

class Talk {
  #speaker = new Speaker(); // made in the click, or a phone would keep it silent
  #microphone = null;
  #socket = null;
  #timers = {};
  #held = false;
  #sending = false;

  async begin() {
    show("opening", words.opening);
    try {
      this.#microphone = await Microphone.open();
    } catch {
      return this.end(isSecureContext ? words.refused : words.insecure);
    }
    if (talk !== this) return this.#microphone.close();
    this.#speaker.wake();
    this.#microphone.onsamples = (samples) => this.#sending && this.#send(samples);
    this.#microphone.onlost = () => this.end(words.refused);
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}${location.pathname}/talk`);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(words.csrf);
    socket.onmessage = ({ data }) => this.#take(data);
    socket.onclose = () => this.end(words.lost);
    this.#socket = socket;
    this.#timers.here = setInterval(() => this.#send("here"), HERE_EVERY_MS);
    this.#expectMore();
    navigator.wakeLock?.request().then((lock) => (this.lock = lock), () => {});
  }

  end(news) {
    if (talk !== this) return;
    talk = null;
    Object.values(this.#timers).forEach(clearTimeout);
    this.#socket?.close(1000);
    this.#microphone?.close();
    this.#speaker.close();
    this.lock?.release();
    part("hold").classList.remove("held");
    show("ended", news);
  }

  hold(held) {
    if (held === this.#held) return;
    this.#held = held;
    part("hold").classList.toggle("held", held);
    clearTimeout(this.#timers.letGo);
    if (held) {
      this.#sending = true;
      show("connected", words.speaking);
    } else {
      this.#timers.letGo = setTimeout(() => {
        this.#sending = false;
        this.#send("release");
      }, LET_GO_MS);
    }
  }

  #take(data) {
    this.#expectMore();
    if (typeof data !== "string") {
      if (this.#speaker.backlogS < MAX_BACKLOG_S) this.#speaker.play(new Int16Array(data));
      return;
    }
    const news = JSON.parse(data);
    if (news.state === "ended") this.end(news.words);
    else if (!this.#held) show(news.state, news.words);
  }

  #send(data) {
    const socket = this.#socket;
    const stale = typeof data !== "string" && socket.bufferedAmount > MAX_BACKLOG_S * BYTES_A_SECOND;
    if (socket.readyState === WebSocket.OPEN && !stale) socket.send(data);
  }

  #expectMore() {
    clearTimeout(this.#timers.silent);
    this.#timers.silent = setTimeout(() => this.end(words.lost), SILENT_MS);
  }
}

part("begin").onclick = () => (talk = new Talk()).begin();
part("end").onclick = () => talk?.end(words.ended);

const button = part("hold");
button.onpointerdown = (event) => {
  button.setPointerCapture(event.pointerId); // so that a finger may slide off it
  talk?.hold(true);
};
button.onkeydown = ({ key }) => void ([" ", "Enter"].includes(key) && talk?.hold(true));
button.onlostpointercapture = button.onkeyup = button.onblur = () => talk?.hold(false);
button.oncontextmenu = (event) => event.preventDefault(); // which a long press would open
