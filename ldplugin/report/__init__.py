"""What a link tells its user: the summary, the statistics and the JSON report."""
