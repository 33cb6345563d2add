"""GCC's link-time inliner, working from summaries alone. `passes.py` is the place to start."""
