"""The parent graph, which alone decides whether an account opens."""
