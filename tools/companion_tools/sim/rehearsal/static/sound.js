// The laptop's speaker and microphone.

const UNIT_RATE = 16000;
const HEAD_START_S = 0.12; // lets the next piece of a reply be late without a hole
const ECHO_S = 0.12;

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
    const context = new AudioContext(); // at its own rate, since not every browser resamples
    await context.audioWorklet.addModule("/static/capture.js");
    return new Microphone(stream, context);
  }

  constructor(stream, context) {
    const [track] = stream.getAudioTracks();
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
    const source = context.createMediaStreamSource(stream);
    source.connect(capture);
    capture.port.onmessage = ({ data }) => this.onsamples(data);
    track.onended = () => this.onlost();
    this.rate = Math.round(context.sampleRate);
    this.close = () => {
      source.disconnect();
      track.stop();
      context.close();
    };
  }
}

export function whyNoMicrophone(error) {
  const why = {
    NotAllowedError:
      "The microphone was refused. Allow it for this page, with the icon by the address, " +
      "and for your browser in the system's privacy settings. Then try again",
    NotFoundError: "No microphone was found. Plug one in and try again",
    NotReadableError: "The microphone is in use by another program. Close that and try again",
  };
  const other = `The microphone did not start (${error.message}). Try again`;
  return `${why[error.name] ?? other}, or type a sentence instead.`;
}
