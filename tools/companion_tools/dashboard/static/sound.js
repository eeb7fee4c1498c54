// A browser's speaker and microphone, in 16-bit samples at the unit's rate.

const UNIT_RATE = 16000;
const HEAD_START_S = 0.12; // lets the next piece of a reply be late without a hole
const ECHO_S = 0.12;
const LOW_PASS_HZ = 7000;
const LOW_PASS_DB = [-5.7, -1.9, 5.7]; // the resonances of a sixth-order Butterworth filter

export class Speaker {
  #context = new AudioContext({ sampleRate: UNIT_RATE });
  #end = 0;

  constructor(onchange) {
    this.#context.onstatechange = onchange;
  }

  // A browser plays nothing until the page has been touched.
  get silent() {
    return this.#context.state !== "running";
  }

  wake() {
    this.#context.resume();
  }

  close() {
    this.#context.close();
  }

  // How long a sound that came now would wait.
  get backlogS() {
    return this.#end - this.#context.currentTime;
  }

  play(samples) {
    const context = this.#context;
    if (this.silent) return;
    const buffer = context.createBuffer(1, samples.length, UNIT_RATE);
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    if (this.#end < context.currentTime) this.#end = context.currentTime + HEAD_START_S;
    source.start(this.#end);
    this.#end += buffer.duration;
  }

  // True until the last sound has left the speaker and died away in the room.
  get sounding() {
    const context = this.#context;
    return this.#end > 0 && context.currentTime < this.#end + (context.outputLatency ?? 0) + ECHO_S;
  }
}

export class Microphone {
  onsamples = () => {};
  onlost = () => {};

  static async open() {
    const audio = { channelCount: 1, echoCancellation: true };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    const context = new AudioContext();
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    return new Microphone(stream, context);
  }

  constructor(stream, context) {
    const [track] = stream.getAudioTracks();
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, processorOptions: { rate: UNIT_RATE } });
    const source = context.createMediaStreamSource(stream);
    const filters = LOW_PASS_DB.map((Q) => new BiquadFilterNode(context, { frequency: LOW_PASS_HZ, Q }));
    [...filters, capture].reduce((from, to) => from.connect(to), source);
    capture.port.onmessage = ({ data }) => this.onsamples(data);
    track.onended = () => this.onlost();
    this.close = () => {
      source.disconnect();
      track.stop();
      context.close();
    };
  }
}
