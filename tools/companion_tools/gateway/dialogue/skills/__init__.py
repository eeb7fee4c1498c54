"""The requests that code answers, such as "Remind me at four". `turn.router.SKILLS` lists them."""
