"""Benchmarks. `python -m bench` measures onboarding; the other modules run by themselves."""
