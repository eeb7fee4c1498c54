"""The pages for staff and relatives. They work without scripts, and use no other host."""
