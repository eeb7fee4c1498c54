"""The resident's side of a call for help. `care.help.escalation` decides who is told."""
