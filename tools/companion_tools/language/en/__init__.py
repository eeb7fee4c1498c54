"""Reading what a resident says in English, and the fixed lines that answer them."""
