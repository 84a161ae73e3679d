"""`recall`: what a conversation is told at its start and with each prompt, and nothing twice."""
