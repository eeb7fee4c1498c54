// The line under the unit: what to do next.

export function advice({ state, muted, online, held, responder }, { hearing, silent }) {
  if (!state) return "The unit is restarting.";
  if (silent && state === "SPEAKING") return "It is speaking. Press “Turn the sound on” to hear it.";
  if (responder) return `${responder} is on the line. Type the resident’s words, or speak with headphones on.`;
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
