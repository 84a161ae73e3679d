"""What is kept of conversations with no tool call: wishes, records and distilled findings."""
