"""Adapters for agents' own SDKs and clients."""
