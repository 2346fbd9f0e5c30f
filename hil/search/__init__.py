"""PEGASUS policy search, and its tasks."""
