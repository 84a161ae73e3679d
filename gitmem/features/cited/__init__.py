"""Pages that cite the files of a project: naming those, and knowing when they have moved on."""
