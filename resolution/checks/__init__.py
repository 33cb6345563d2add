"""What is wrong with a link, beyond what stops it from being resolved."""
