"""The Reinforcement Learning Competition's helicopter hover, as a task for the search."""
