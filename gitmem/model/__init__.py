"""Pure values and rules: pages, frontmatter, paths, links, entries and secrets."""
