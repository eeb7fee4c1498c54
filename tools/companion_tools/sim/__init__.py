"""The firmware and a gateway on a laptop: the virtual unit, scenarios, demo and rehearsal page."""
