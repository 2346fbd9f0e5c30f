"""Simulated helicopters, their weather and a scripted pilot."""
