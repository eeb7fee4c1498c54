// Runs on the browser's audio thread, and posts the microphone's sound in pieces of 20 ms.

class Capture extends AudioWorkletProcessor {
  piece = new Int16Array(Math.round(sampleRate / 50));
  filled = 0;

  process([channels]) {
    for (const sample of channels[0] ?? []) {
      this.piece[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.piece.length) {
        this.port.postMessage(this.piece);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
