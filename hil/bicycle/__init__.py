"""The bicycle: a small classic on which to check a learner. None of it flies."""
