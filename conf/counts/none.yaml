# The neural model learns its links unaided, and decodes alone.
{}
