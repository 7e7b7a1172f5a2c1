"""One search over the ranges and lists of a spec, and `attack` and `tune` on it."""
