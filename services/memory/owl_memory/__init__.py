"""Conversations: the open turn, history, facts and erasure."""
