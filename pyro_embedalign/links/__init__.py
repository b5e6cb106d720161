"""Links: decoding them, reading and writing them, and scoring them."""
