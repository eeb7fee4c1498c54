"""Running the firmware and a gateway on a laptop: scenarios, the demo and the rehearsal page."""
