"""A resident's record over its life: export, retention, moving out, erasure and restores."""
