- id: gitmem-check
  name: gitmem check
  description: Refuses broken frontmatter, secrets, conflict markers and oversized files.
  entry: gitmem check
  language: python
  # Links and ids are checked across pages, so one process sees them all.
  require_serial: true
