"""Windowed counts over the event topics, with Faust. They decide nothing."""
