"""A logged flight with another policy, path or setting. `hil.whatif` closes the loop."""
