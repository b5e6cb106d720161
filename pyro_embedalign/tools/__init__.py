"""Jobs that are done with links: labels, markup, dictionaries, filtering and review."""
