- id: gitmem-check
  name: gitmem check
  description: Refuses broken frontmatter, secrets, conflict markers and oversized files.
  entry: gitmem check
  # So that a file named like an option is still a file. End any `args` of your own with it too.
  args: ["--"]
  language: python
  # Links and ids are checked across pages, so one process sees them all.
  require_serial: true
