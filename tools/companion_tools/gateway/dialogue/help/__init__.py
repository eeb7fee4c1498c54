"""The resident's side of a call for help. `care.escalation` decides who is told."""
