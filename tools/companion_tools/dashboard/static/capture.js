// Runs on the browser's audio thread, and posts the microphone's sound in pieces of 20 ms.
// It resamples, since not every browser will. What comes in has been filtered for that.

class Capture extends AudioWorkletProcessor {
  filled = 0;
  last = 0;
  due = 1; // how far past the last input sample the next output lies

  constructor({ processorOptions: { rate } }) {
    super();
    this.step = sampleRate / rate;
    this.piece = new Int16Array(rate / 50);
  }

  process([channels]) {
    for (const sample of channels[0] ?? []) {
      for (; this.due <= 1; this.due += this.step) this.add(this.last + (sample - this.last) * this.due);
      [this.last, this.due] = [sample, this.due - 1];
    }
    return true;
  }

  add(sample) {
    this.piece[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
    if (this.filled === this.piece.length) {
      this.port.postMessage(this.piece);
      this.filled = 0;
    }
  }
}

registerProcessor("capture", Capture);
