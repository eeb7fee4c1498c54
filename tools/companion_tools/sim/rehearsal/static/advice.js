// The line under the unit: what to do next.

export function advice({ state, muted, online, held }, { hearing, silent }) {
  if (!state) return "The unit is restarting.";
  if (silent && state === "SPEAKING") return "It is speaking. Press “Turn the sound on” to hear it.";
  if (state === "SPEAKING") return "Click the screen to interrupt.";
  if (muted) return "The unit is muted and hears nothing. Turn its microphone on, on its screen.";
  if (state === "PROCESSING") return "Click the screen to take that back.";
  if (held) return "It is waiting while you type.";
  if (state === "LISTENING") {
    return hearing
      ? "Speak now. It waits through your pauses."
      : "It is listening. Type your words, or press “Use my microphone” and speak.";
  }
  if (!online) return "The unit is not connected, so it cannot talk. Its screen says why.";
  return hearing
    ? "Say “Hello Robin”, or click the screen to wake it."
    : "Press “Use my microphone” and say “Hello Robin”, or type it.";
}
